package core

import (
	"context"

	"github.com/andon/andon/internal/core/store"
)

// Setting is a named value in the store. A plugin uses one to pass its progress on to the next leader.
type Setting struct {
	db   *store.Store
	name string
}

// Setting returns the setting with a name.
func (c *Core) Setting(name string) Setting { return Setting{db: c.db, name: name} }

// Load returns the value, or "" if none has been saved.
func (s Setting) Load(ctx context.Context) (string, error) {
	return store.Read(ctx, s.db, func(v store.View) (string, error) { return v.Settings().Get(s.name) })
}

// Save replaces the value, and returns once that is on disk.
func (s Setting) Save(ctx context.Context, value string) error {
	return s.db.Update(ctx, func(tx *store.Tx) error { return tx.Settings().Set(s.name, value) })
}
