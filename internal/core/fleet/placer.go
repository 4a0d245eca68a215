package core

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

const (
	// maxMoves bounds how long one pass keeps the store's writer.
	maxMoves = 100
	// placeRetry paces passes while the store can't be used.
	placeRetry = 500 * time.Millisecond
)

// placer chooses a worker for each session, and tells those that get none why.
// It alone raises a worker's load, so a capacity holds without a lock.
//
// It keeps the queue in memory, in groups with the same needs, so that a pass
// costs a look at the workers for each group, however many sessions wait.
type placer struct {
	fleet  *fleet
	store  *store.Store
	groups map[string][]store.Unplaced // each oldest first
	newest int64                       // the last task that it has read
}

// move leases a task to a worker or, with none, says why it waits.
type move struct {
	store.Unplaced
	to *member
}

func (p *placer) run(ctx context.Context) {
	var queued <-chan struct{}
	withdrawn := p.store.Changed(store.WithdrawnTopic)
	for failing, added := false, true; ctx.Err() == nil; {
		if added {
			queued = p.store.Changed(store.UnplacedTopic)
		}
		more, err := p.pass(ctx, added)
		var retry <-chan time.Time
		nudges := p.fleet.nudges
		if err != nil {
			if !failing && ctx.Err() == nil {
				slog.Error("can't place sessions", "error", err)
			}
			p.forget()
			retry, nudges = time.After(placeRetry), nil
		} else if more {
			p.fleet.nudge()
		}
		failing, added = err != nil, false
		select {
		case <-queued:
			added = true
		case <-withdrawn:
			withdrawn = p.store.Changed(store.WithdrawnTopic)
			p.forget()
		case <-nudges:
		case <-retry:
		case <-ctx.Done():
		}
	}
}

// forget has the next pass read the queue and every load afresh.
func (p *placer) forget() {
	for _, m := range p.fleet.all("") {
		p.fleet.recount(m)
	}
	p.fleet.requeue()
}

// pass reports whether it may have left moves for the next.
func (p *placer) pass(ctx context.Context, added bool) (more bool, err error) {
	if err := p.catchUp(ctx, added); err != nil {
		return false, err
	}
	moves := p.plan()
	if len(moves) == 0 {
		return false, nil
	}
	return len(moves) == maxMoves, p.store.Update(ctx, func(tx *store.Tx) error {
		for _, move := range moves {
			if err := p.make(tx, move); err != nil {
				return err
			}
		}
		return nil
	})
}

// catchUp reads only what has changed.
func (p *placer) catchUp(ctx context.Context, added bool) error {
	uncounted, reread := p.fleet.takeChanges()
	if reread || p.groups == nil {
		p.groups, p.newest, added = map[string][]store.Unplaced{}, 0, true
	}
	if !added && len(uncounted) == 0 {
		return nil
	}
	tasks, err := store.Read(ctx, p.store, func(v store.View) ([]store.Unplaced, error) {
		for _, m := range uncounted {
			load, err := v.Load(m.id)
			if err != nil {
				return nil, err
			}
			p.fleet.change(m, func(s *standing) { s.load = load })
		}
		return v.Unplaced(p.newest)
	})
	for _, task := range tasks {
		group := fmt.Sprintf("%q %#v", task.Tenant, task.Needs)
		p.groups[group], p.newest = append(p.groups[group], task), task.TaskID
	}
	return err
}

// takeChanges clears the marks before the store is read, so that no change falls between the two.
func (f *fleet) takeChanges() (uncounted []*member, reread bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, members := range f.tenants {
		for _, m := range members {
			if !m.counted {
				m.counted, uncounted = true, append(uncounted, m)
			}
		}
	}
	reread, f.reread = f.reread, false
	return uncounted, reread
}

// plan serves the oldest task that some worker can take, and so on. Reasons come
// after, since a start matters more.
func (p *placer) plan() (moves []move) {
	stuck := map[string]string{} // the reason of each group that no worker can take from
	for len(moves) < maxMoves {
		group, found := p.oldestGroup(stuck)
		if !found {
			break
		}
		tasks := p.groups[group]
		worker, reason := p.fleet.choose(tasks[0].Tenant, tasks[0].Needs)
		if worker == nil {
			stuck[group] = reason
			continue
		}
		moves = append(moves, move{tasks[0], worker})
		p.groups[group] = tasks[1:]
		if len(tasks) == 1 {
			delete(p.groups, group)
		}
	}
	for group, reason := range stuck {
		for i := range p.groups[group] {
			if task := &p.groups[group][i]; reason != "" && task.Reason != reason && len(moves) < maxMoves {
				task.Reason = reason
				moves = append(moves, move{Unplaced: *task})
			}
		}
	}
	return moves
}

func (p *placer) oldestGroup(but map[string]string) (oldest string, found bool) {
	for group, tasks := range p.groups {
		if _, skipped := but[group]; !skipped && (!found || tasks[0].TaskID < p.groups[oldest][0].TaskID) {
			oldest, found = group, true
		}
	}
	return oldest, found
}

func (p *placer) make(tx *store.Tx, move move) error {
	if move.to == nil {
		s, err := tx.Session(move.SessionID)
		if err == nil {
			_, err = tx.Apply(s, coreActor, s.Wait(move.Reason))
		} else if api.HasCode(err, api.CodeUnknownSession) {
			return nil // It was stopped and removed meanwhile.
		}
		return err
	}
	// A sweep or a drain may have committed since the choice.
	if now := p.fleet.standingOf(move.to); now.givenUp || now.Draining {
		p.fleet.recount(move.to)
		p.fleet.requeue()
		return nil
	}
	placed, err := tx.Place(move.TaskID, move.to.id)
	if !placed {
		p.fleet.recount(move.to)
	}
	return err
}
