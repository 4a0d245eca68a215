package core

import (
	"context"
	"log/slog"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// sweepsPerLease is how many sweeps a worker may be silent for. Counting
// sweeps, not seconds, spares the workers when it is the core that was asleep.
const sweepsPerLease = 3

// coreActor is the actor of what the core does unasked.
const coreActor = "core"

// Register starts a new life of a worker, and takes back the leases of the last.
func (c *Core) Register(ctx context.Context, info api.WorkerInfo, live api.Live) (registration api.Registration, err error) {
	c.fleet.changing.Lock()
	defer c.fleet.changing.Unlock()
	err = c.store.Update(ctx, func(tx *store.Tx) (err error) {
		if registration.Worker, err = tx.RegisterWorker(info); err != nil {
			return err
		}
		if err := tx.EndLeases(info.ID); err != nil {
			return err
		}
		if registration.Runs, err = liveRuns(tx.View, info.ID); err != nil {
			return err
		}
		return forLiveSessions(tx, info.ID, session.Session.WorkerBack)
	})
	if err == nil {
		c.fleet.set(info.ID, member{info: info, live: live, online: true})
		c.Link(info.ID, live)
	}
	return registration, err
}

// Heartbeat renews a worker's leases, and brings back one that had gone silent.
func (c *Core) Heartbeat(ctx context.Context, worker api.WorkerRef, info api.WorkerInfo) error {
	c.fleet.changing.Lock()
	defer c.fleet.changing.Unlock()
	if _, err := store.Read(ctx, c.store, func(v store.View) (api.WorkerInfo, error) { return v.Worker(worker) }); err != nil {
		return err
	}
	was := c.fleet.get(worker.ID)
	if !was.online {
		err := c.store.Update(ctx, func(tx *store.Tx) error { return forLiveSessions(tx, worker.ID, session.Session.WorkerBack) })
		if err != nil {
			return err
		}
		c.Link(worker.ID, was.live)
	}
	c.fleet.set(worker.ID, member{info: info, live: was.live, online: true})
	return nil
}

// Workers lists every worker that has ever registered.
func (c *Core) Workers() api.WorkerList {
	list := api.WorkerList{Workers: []api.Worker{}}
	for _, m := range c.fleet.all() {
		list.Workers = append(list.Workers, api.Worker{WorkerInfo: m.info, Online: m.online && m.live != nil})
	}
	return list
}

// Run does the core's housekeeping until ctx ends.
func (c *Core) Run(ctx context.Context) {
	sweeps, hours := time.Tick(api.Lease/sweepsPerLease), time.Tick(time.Hour)
	for {
		var err error
		select {
		case <-sweeps:
			err = c.sweep(ctx)
		case now := <-hours:
			err = c.store.Update(ctx, func(tx *store.Tx) error { return tx.Forget(now) })
		case <-ctx.Done():
			return
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("housekeeping failed", "error", err)
		}
	}
}

// sweep gives up on the workers that have been silent for a whole lease.
func (c *Core) sweep(ctx context.Context) error {
	c.fleet.changing.Lock()
	defer c.fleet.changing.Unlock()
	for _, m := range c.fleet.all() {
		if m.silentSweeps++; m.online && m.silentSweeps > sweepsPerLease {
			offline := member{info: m.info, live: m.live}
			c.fleet.set(m.info.ID, offline)
			err := c.store.Update(ctx, func(tx *store.Tx) error {
				if err := forLiveSessions(tx, m.info.ID, session.Session.WorkerLost); err != nil {
					return err
				}
				return tx.EndLeases(m.info.ID)
			})
			if err != nil {
				c.fleet.set(m.info.ID, m) // so that the next sweep tries again
				return err
			}
			c.Link(m.info.ID, nil)
			m = offline
		}
		c.fleet.set(m.info.ID, m)
	}
	return nil
}

// loadFleet gives each known worker a whole lease to come back in.
func (c *Core) loadFleet(ctx context.Context) error {
	workers, err := store.Read(ctx, c.store, store.View.Workers)
	for _, info := range workers {
		c.fleet.set(info.ID, member{info: info, online: true})
	}
	return err
}

func liveRuns(v store.View, worker string) (runs []api.LiveRun, err error) {
	sessions, err := v.LiveSessions(worker)
	for _, s := range sessions {
		if s.Launched && err == nil {
			run := api.LiveRun{RunRef: s.RunRef()}
			run.Journal, err = v.Journal(run.RunRef)
			runs = append(runs, run)
		}
	}
	return runs, err
}

func forLiveSessions(tx *store.Tx, worker string, rule func(session.Session) session.Change) error {
	sessions, err := tx.LiveSessions(worker)
	for _, s := range sessions {
		if err == nil {
			_, err = tx.Apply(s, coreActor, rule(s))
		}
	}
	return err
}
