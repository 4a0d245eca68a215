package fleet

import (
	"context"
	"errors"
	"log/slog"

	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// DiskAlerts keeps an alert open on each live session while the core's disk or
// the disk of that session's worker is full. It is not safe for concurrent use.
type DiskAlerts struct {
	db       *store.Store
	registry *registry

	// alerted has the sessions that got an alert since the disk filled up, so that a dismissed alert is not raised again.
	alerted map[*member]map[string]bool
	// cleared has the workers whose sessions are known to have no alert. It is empty after a restart.
	cleared map[*member]bool
}

// NewDiskAlerts returns the alerts for the sessions of a fleet.
func NewDiskAlerts(f *Fleet) *DiskAlerts {
	return &DiskAlerts{db: f.db, registry: f.registry, alerted: map[*member]map[string]bool{}, cleared: map[*member]bool{}}
}

// Update checks the disks, and raises or withdraws alerts to match.
func (a *DiskAlerts) Update(ctx context.Context) (err error) {
	coreIsFull := a.db.CheckDisk()
	for _, m := range a.registry.list(allTenants) {
		worker := a.registry.statusOf(m)
		// A built-in worker shares its disk with a SQLite store, and the core's own check is more recent.
		hasOwnDisk := !worker.Info.BuiltIn || a.db.Shared()
		switch {
		case coreIsFull:
			err = errors.Join(err, a.raise(ctx, m, "the core"))
		case hasOwnDisk && worker.isOnline() && worker.Info.DiskFull:
			err = errors.Join(err, a.raise(ctx, m, "worker "+m.id))
		case !a.cleared[m]:
			err = errors.Join(err, a.withdraw(ctx, m))
		}
	}
	return err
}

func (a *DiskAlerts) raise(ctx context.Context, m *member, diskOwner string) error {
	if a.alerted[m] == nil {
		slog.Error("the disk of a data folder is full", "of", diskOwner, "worker", m.id)
		a.alerted[m] = map[string]bool{}
	}
	delete(a.cleared, m)
	sessions, err := a.apply(store.WithPriority(ctx, store.Urgent), m, func(s session.Session) session.Change {
		if a.alerted[m][s.ID] {
			return s.Record()
		}
		return s.AlertDiskFull(diskOwner)
	})
	for _, s := range sessions {
		a.alerted[m][s.ID] = true
	}
	return err
}

func (a *DiskAlerts) withdraw(ctx context.Context, m *member) error {
	delete(a.alerted, m)
	_, err := a.apply(ctx, m, session.Session.WithdrawDiskFull)
	a.cleared[m] = err == nil
	return err
}

// apply applies a rule to each live session of a worker. It returns those sessions if the changes were committed.
func (a *DiskAlerts) apply(ctx context.Context, m *member, rule func(session.Session) session.Change) ([]session.Session, error) {
	var sessions []session.Session
	err := a.db.Update(ctx, func(tx *store.Tx) (err error) {
		sessions, err = tx.Sessions().LiveOnWorker(m.id)
		if err != nil {
			return err
		}
		for _, s := range sessions {
			change := rule(s)
			if len(change.Events) == 0 {
				continue
			}
			if _, err := tx.Apply(s, store.CoreActor, change); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sessions, nil
}
