// Package core is the Orchestrator. It records and schedules; it never runs
// git, tmux or an agent.
package core

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/andon/andon/internal/core/relay"
	"github.com/andon/andon/internal/core/store"
)

// Options configure a core.
type Options struct {
	DataDir     string // must exist
	DefaultRepo string // for a session that names none; also what a relative one starts from
	Database    string // the URL of a PostgreSQL database, or empty for SQLite in the data folder
	// DefaultAgent returns the config's default_agent as it is now. It may be nil.
	DefaultAgent func() string
}

// Core owns the sessions, the event log and the task queue of one data folder.
type Core struct {
	*relay.Relay
	options Options
	store   *store.Store
	envs    envs
	fleet   fleet
	access  access
}

// Open opens the store. Whoever shares the data folder with other processes claims it first.
func Open(ctx context.Context, options Options) (*Core, error) {
	log, err := openStore(ctx, options)
	if err != nil {
		return nil, err
	}
	c := &Core{
		Relay:   relay.New(log),
		options: options,
		store:   log,
		envs:    envsOf(log, options.DataDir),
	}
	if err := errors.Join(c.loadFleet(ctx), c.loadKey(ctx)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close lets go of the store. Sessions go on.
func (c *Core) Close() error {
	c.fleet.close()
	return c.store.Close()
}

// DefaultRepo is where a session runs when it names no repo.
func (c *Core) DefaultRepo() string { return c.options.DefaultRepo }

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
		answer, err = change(tx)
		if err != nil {
			return err
		}
		return tx.Remember(nonce, answer)
	})
	return answer, err
}

// newID gives a random id of lower-case letters and digits, five bits each.
func newID(length int) string { return strings.ToLower(rand.Text()[:length]) }
