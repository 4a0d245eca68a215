package core

import (
	"context"
	"errors"
	"log/slog"

	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// diskAlerts keeps an alert on each live session while the core's disk, or its worker's, is full.
// It is for one goroutine.
type diskAlerts struct {
	store *store.Store
	fleet *fleet

	// alerted has the sessions that got an alert since their disk filled, so that a dismissed one stays dismissed.
	alerted map[*member]map[string]bool
	// cleared has the workers whose sessions are known to have no alert. After a restart that is none.
	cleared map[*member]bool
}

func newDiskAlerts(s *store.Store, f *fleet) *diskAlerts {
	return &diskAlerts{store: s, fleet: f, alerted: map[*member]map[string]bool{}, cleared: map[*member]bool{}}
}

func (a *diskAlerts) update(ctx context.Context) (err error) {
	coreFull := a.store.CheckDisk()
	for _, m := range a.fleet.all("") {
		worker := a.fleet.standingOf(m)
		ownDisk := !worker.Info.BuiltIn || a.store.Shared() // Otherwise the core's own look is the fresher one.
		switch {
		case coreFull:
			err = errors.Join(err, a.raise(ctx, m, "the core"))
		case ownDisk && worker.online() && worker.Info.DiskFull:
			err = errors.Join(err, a.raise(ctx, m, "worker "+m.id))
		case !a.cleared[m]:
			err = errors.Join(err, a.withdraw(ctx, m))
		}
	}
	return err
}

func (a *diskAlerts) raise(ctx context.Context, m *member, whose string) error {
	if a.alerted[m] == nil {
		slog.Error("the disk of a data folder is full", "of", whose, "worker", m.id)
		a.alerted[m] = map[string]bool{}
	}
	delete(a.cleared, m)
	seen, err := a.apply(store.WithPriority(ctx, store.Urgent), m, func(s session.Session) session.Change {
		if a.alerted[m][s.ID] {
			return s.Record()
		}
		return s.AlertDiskFull(whose)
	})
	for _, s := range seen {
		a.alerted[m][s.ID] = true
	}
	return err
}

func (a *diskAlerts) withdraw(ctx context.Context, m *member) error {
	delete(a.alerted, m)
	_, err := a.apply(ctx, m, session.Session.WithdrawDiskFull)
	a.cleared[m] = err == nil
	return err
}

// apply applies a rule to each of a worker's live sessions, and returns them if that was committed.
func (a *diskAlerts) apply(ctx context.Context, m *member, rule func(session.Session) session.Change) (sessions []session.Session, _ error) {
	err := a.store.Update(ctx, func(tx *store.Tx) (err error) {
		sessions, err = tx.LiveSessions(m.id)
		for _, s := range sessions {
			if change := rule(s); err == nil && len(change.Events) > 0 {
				_, err = tx.Apply(s, coreActor, change)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return sessions, nil
}
