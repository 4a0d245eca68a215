package core

import (
	"context"
	"errors"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// A Core lasts for one term of leading, so nothing that it remembers can be
// from before another core's term.

// Lost closes when the term is over: another core leads, or the database went away.
func (c *Core) Lost() <-chan struct{} { return c.store.Lost() }

// Leads is nil while no other core can have taken over. It does no I/O.
func (c *Core) Leads() error { return c.store.Leads() }

// MayLeadLater reports whether what kept a core from opening or enrolling may pass unaided.
func MayLeadLater(err error) bool {
	return errors.Is(err, store.ErrStandby) || api.AsProblem(err).Status == http.StatusServiceUnavailable
}

// Setting is a value that the next leader finds as this one left it.
type Setting struct {
	store *store.Store
	name  string
}

// Setting finds one by its name.
func (c *Core) Setting(name string) Setting { return Setting{c.store, name} }

// Load gives "" for a setting that was never saved.
func (s Setting) Load(ctx context.Context) (string, error) {
	return store.Read(ctx, s.store, func(v store.View) (string, error) { return v.Setting(s.name) })
}

// Save returns once the value is on disk.
func (s Setting) Save(ctx context.Context, value string) error {
	return s.store.Update(ctx, func(tx *store.Tx) error { return tx.Set(s.name, value) })
}

// Census counts what the store holds, over every tenant.
func (c *Core) Census(ctx context.Context) (store.Census, error) {
	return store.Read(ctx, c.store, store.View.Census)
}
