// Package core is Andon's server, without its HTTP layer. It turns requests into events, which go into
// the log, and tasks, which are queued for workers. It records and schedules, and never runs git, tmux
// or an agent: workers do that.
//
// Start reading at Open, which connects the parts, and then at SendMessage, a typical
// request. Package session decides what a request does, package transition writes that
// decision to the store, and package fleet hands the resulting tasks to workers.
package core

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/beads"
	"github.com/andon/andon/internal/core/datadir"
	"github.com/andon/andon/internal/core/fleet"
	"github.com/andon/andon/internal/core/prune"
	"github.com/andon/andon/internal/core/query"
	"github.com/andon/andon/internal/core/relay"
	"github.com/andon/andon/internal/core/review"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/sessionenv"
	"github.com/andon/andon/internal/core/store"
)

// Options configure a core.
type Options struct {
	DataDir     string // must exist
	Database    string // the URL of a PostgreSQL database, or empty for SQLite in the data folder
	URL         string // where a session's programs reach the core
	DefaultRepo string // for a session that names none; also the base of a relative path
	// DefaultAgent returns the config's current default_agent. It may be nil.
	DefaultAgent func() string
	// BuiltinAgents lets the core recognize a command that starts an agent.
	BuiltinAgents []session.BuiltinAgent
}

// Core is the leader of one store. Its own methods are the requests that change
// a session. Every other kind of request is handled by one of its fields.
//
// A Core lasts for one term as the leader. No other core writes to the store during that term, so its
// caches are never out of date.
type Core struct {
	Auth        *auth.Service    // tokens and sign-in
	Fleet       *fleet.Fleet     // the workers
	Scheduler   *fleet.Scheduler // the calls that workers make
	Repos       *fleet.Repos     // which worker has which repo
	Query       *query.Reader    // reads of the store
	Relay       *relay.Relay     // terminals, and other requests that go straight to a session's worker
	Work        *Work            // requests on a session's files that need both its worker and the store
	Checkpoints *Checkpoints     // saving and rewinding a session's files
	Races       *Races           // several sessions that compete on the same prompt
	Review      *review.Service  // comments on a diff
	Beads       *beads.Service   // backlogs and dispatch
	Pruner      *prune.Pruner    // deleting old history

	options Options
	db      *store.Store
	envs    *sessionenv.Store
	creator *creator
}

// Open opens the store and becomes its leader. If other processes may use
// the data folder, the caller must first lock it with datadir.Claim.
func Open(ctx context.Context, options Options) (*Core, error) {
	db, err := datadir.OpenStore(ctx, datadir.Location{DataDir: options.DataDir, Database: options.Database})
	if err != nil {
		return nil, err
	}
	c := &Core{options: options, db: db, envs: sessionenv.New(db, options.DataDir)}
	c.Fleet, err = fleet.Open(ctx, db, c.envs)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	c.Auth, err = auth.Open(ctx, db)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.Scheduler = fleet.NewScheduler(c.Fleet, options.URL, c.Auth.SessionToken)
	c.Repos = fleet.NewRepos(c.Fleet, options.DefaultRepo)
	c.Query = query.New(db)
	c.Relay = relay.New(db, c.Fleet)
	c.creator = &creator{db: db, envs: c.envs, fleet: c.Fleet, repos: c.Repos, builtinAgents: options.BuiltinAgents}
	c.Work = &Work{db: db, relay: c.Relay}
	c.Checkpoints = &Checkpoints{db: db, fleet: c.Fleet}
	c.Races = &Races{db: db, repos: c.Repos, creator: c.creator}
	c.Review = review.New(db, c.Relay.Diff)
	c.Beads = beads.New(db, c.Fleet, c.Repos, c.Relay.Diff)
	c.Pruner = prune.New(db, c.Remove)
	return c, nil
}

// Close disconnects the workers and closes the store. Sessions keep running.
func (c *Core) Close() error {
	c.Fleet.Close()
	return c.db.Close()
}

// Run does the core's periodic work until ctx ends: it times out silent
// workers, watches for full disks, and deletes expired idempotency keys.
func (c *Core) Run(ctx context.Context) {
	sweeps := time.Tick(fleet.SweepInterval)
	hours := time.Tick(time.Hour)
	diskAlerts := fleet.NewDiskAlerts(c.Fleet)
	err := diskAlerts.Update(ctx)
	for {
		if err != nil && ctx.Err() == nil {
			slog.Error("housekeeping failed", "error", err)
		}
		select {
		case <-sweeps:
			err = errors.Join(c.Fleet.Sweep(ctx), diskAlerts.Update(ctx))
		case now := <-hours:
			err = c.db.Update(ctx, func(tx *store.Tx) error { return tx.DeleteExpired(now) })
		case <-ctx.Done():
			return
		}
	}
}

// Lost returns a channel that closes when this core stops being the leader,
// because another core has taken over or the database can't be reached.
func (c *Core) Lost() <-chan struct{} { return c.db.Lost() }

// Leads returns nil while this core is certain to be the leader, and an error otherwise. It does no I/O.
func (c *Core) Leads() error { return c.db.Leads() }

// MayLeadLater reports whether an error from Open or from enrolling is temporary, so that a standby should try again.
func MayLeadLater(err error) bool {
	return errors.Is(err, store.ErrStandby) || api.AsProblem(err).Status == http.StatusServiceUnavailable
}

// DefaultAgent returns the agent that clients use when their user gives a prompt but no agent. It
// returns "" if the config sets no default_agent.
func (c *Core) DefaultAgent() string {
	if c.options.DefaultAgent == nil {
		return ""
	}
	return c.options.DefaultAgent()
}

// Backup returns a consistent copy of the whole store, as a SQLite file that is gone once it is closed.
func (c *Core) Backup(ctx context.Context) (*os.File, error) {
	return datadir.Backup(ctx, c.db, c.envs, c.options.DataDir)
}
