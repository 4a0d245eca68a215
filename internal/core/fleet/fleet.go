package core

import (
	"context"
	"errors"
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
const coreActor = store.CoreActor

// loadFleet gives each worker that was online a whole lease to come back in, and starts the placer.
func (c *Core) loadFleet(ctx context.Context) error {
	f := &c.fleet
	f.members, f.tenants, f.homes = map[string]*member{}, map[string][]*member{}, map[repoKey]*member{}
	f.nudges = make(chan struct{}, 1)
	f.life, f.end = context.WithCancel(context.Background())
	workers, err := store.Read(ctx, c.store, store.View.Workers)
	if err != nil {
		return err
	}
	for _, saved := range workers {
		f.add(saved)
	}
	f.running.Go(func() { (&placer{fleet: f, store: c.store}).run(f.life) })
	return nil
}

// Run does the core's housekeeping until ctx ends.
func (c *Core) Run(ctx context.Context) {
	sweeps, hours := time.Tick(api.Lease/sweepsPerLease), time.Tick(time.Hour)
	alerts := newDiskAlerts(c.store, &c.fleet)
	err := alerts.update(ctx)
	for {
		if err != nil && ctx.Err() == nil {
			slog.Error("housekeeping failed", "error", err)
		}
		select {
		case <-sweeps:
			err = errors.Join(c.sweep(ctx), alerts.update(ctx))
		case now := <-hours:
			err = c.store.Update(ctx, func(tx *store.Tx) error { return tx.Forget(now) })
		case <-ctx.Done():
			return
		}
	}
}

// sweep gives up on the workers that have been silent for a whole lease.
func (c *Core) sweep(ctx context.Context) (err error) {
	for _, m := range c.fleet.all("") {
		err = errors.Join(err, c.sweepMember(ctx, m))
	}
	return err
}

func (c *Core) sweepMember(ctx context.Context, m *member) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	now := c.fleet.change(m, func(s *standing) {
		s.silentSweeps++
		s.givenUp = s.givenUp || s.silentSweeps > sweepsPerLease
	})
	if !now.givenUp || now.Silent {
		return nil
	}
	c.Link(m.id, nil)
	now.Silent = true
	err := c.store.Update(ctx, func(tx *store.Tx) error {
		if err := saveWithSessions(tx, now.Worker, session.Session.WorkerLost); err != nil {
			return err
		}
		return tx.TakeBack(m.id)
	})
	if err == nil {
		slog.Warn("a worker has gone silent", "worker", m.id)
		c.fleet.change(m, func(s *standing) { s.Silent, s.counted = true, false })
		c.fleet.requeue()
	}
	return err
}
