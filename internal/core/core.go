// Package core is the Orchestrator. It records and schedules; it never runs
// git, tmux or an agent.
package core

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/andon/andon/internal/core/relay"
	"github.com/andon/andon/internal/core/store"
)

// Options configure a core.
type Options struct {
	DataDir     string // must exist
	DefaultRepo string // for a session that names none; also what a relative one starts from
}

// Core owns the sessions, the event log and the task queue of one data folder.
type Core struct {
	*relay.Relay
	options Options
	lock    *flock.Flock
	store   *store.Store
	envs    envFolder
	fleet   fleet
	access  access
}

// Open locks the data folder and opens its store.
func Open(ctx context.Context, options Options) (*Core, error) {
	lock, err := lockFolder(ctx, options.DataDir)
	if err != nil {
		return nil, err
	}
	log, err := store.Open(ctx, filepath.Join(options.DataDir, "andon.db"))
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	c := &Core{
		Relay:   relay.New(log),
		options: options,
		lock:    lock,
		store:   log,
		envs:    envFolder(filepath.Join(options.DataDir, "env")),
	}
	if err := errors.Join(c.loadFleet(ctx), c.loadToken()); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close lets go of the data folder. Sessions go on.
func (c *Core) Close() error {
	return errors.Join(c.store.Close(), c.lock.Unlock())
}

// DefaultRepo is where a session runs when it names no repo.
func (c *Core) DefaultRepo() string { return c.options.DefaultRepo }

// Caller is who asks, and the confirm nonce that they sent, if any.
type Caller struct {
	Actor string
	Agent string // the session whose own token this is, if it is one
	Nonce string
}

// nonceFor keeps each agent's keys apart, so that none can use up another caller's.
func (c Caller) nonceFor(request []any) (store.Nonce, error) {
	if c.Nonce == "" {
		return store.Nonce{}, nil
	}
	return store.NewNonce(c.Agent+"\x00"+c.Nonce, request...)
}

// once commits a change and its answer together. If the caller's nonce was used
// for the same request before, it gives that answer and changes nothing.
func once[T any](ctx context.Context, c *Core, caller Caller, request []any, change func(*store.Tx) (T, error)) (answer T, err error) {
	nonce, err := caller.nonceFor(request)
	if err != nil {
		return answer, err
	}
	err = c.store.Update(ctx, func(tx *store.Tx) error {
		used, err := tx.Recall(nonce, &answer)
		if used || err != nil {
			return err
		}
		if answer, err = change(tx); err != nil {
			return err
		}
		return tx.Remember(nonce, answer)
	})
	return answer, err
}

// newID gives a random id of lower-case letters and digits, five bits each.
func newID(length int) string { return strings.ToLower(rand.Text()[:length]) }
