package store

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/andon/andon/api"
)

// maxBatch bounds how long the first update of a batch waits for the last.
const maxBatch = 256

var errClosed = api.Unavailable(api.CodeShuttingDown, "the core is shutting down")

func storageFull(cause error) *api.Problem {
	return api.NewProblem(http.StatusInsufficientStorage, api.CodeStorageFull, "the event log can't be written: %v", cause)
}

// Tx is a view that can write. It sees its own writes.
type Tx struct {
	View
	ledger *ledger
	// These are woken once it is on disk.
	topics []Topic
	logged map[tidings]bool
}

// actFor confines tx to a tenant, or to none, until undo is called.
func (tx *Tx) actFor(tenant string) (undo func()) {
	before := tx.conn.tenant
	tx.conn.tenant = tenant
	return func() { tx.conn.tenant = before }
}

type update struct {
	fn       func(*Tx) error
	tenant   string
	priority Priority
	refusal  error
	done     chan error
}

// Update runs fn in a transaction, and returns once that is on disk. If fn
// fails, nothing that it wrote is kept. Concurrent updates share one commit, so
// fn must be quick and do no I/O but through tx. After a 503, the change may or
// may not have been made.
func (s *Store) Update(ctx context.Context, fn func(tx *Tx) error) error {
	u := &update{fn: fn, tenant: TenantOf(ctx), priority: priorityOf(ctx), done: make(chan error, 1)}
	select {
	case s.updates <- u:
		return <-u.done
	case <-s.closing:
		return errClosed
	case <-s.lead.lost:
		return errDeposed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) writeLoop() {
	defer close(s.closed)
	var heartbeats <-chan time.Time
	if s.database.shared {
		heartbeats = time.Tick(heartbeat)
	}
	for {
		select {
		case first := <-s.updates:
			s.commit(s.gather(first))
		case <-heartbeats:
			s.commit(nil)
		case <-s.closing:
			return
		case <-s.lead.lost:
			return
		}
	}
}

// gather takes whatever queued up during the last commit, and waits for nothing.
func (s *Store) gather(first *update) []*update {
	batch := []*update{first}
	for len(batch) < maxBatch {
		select {
		case next := <-s.updates:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

func (s *Store) commit(batch []*update) {
	batchErr := s.commitTogether(batch)
	for _, u := range batch {
		err := u.result(batchErr)
		if u.priority != Normal && api.HasCode(err, api.CodeStorageFull) {
			err = s.commitFromReserve(u, err)
		}
		if u.priority == Urgent {
			s.outOfSpace.Store(api.HasCode(err, api.CodeStorageFull))
		}
		u.done <- err
	}
}

func (s *Store) commitTogether(batch []*update) error {
	err := s.transact(func(tx *Tx) error {
		for _, u := range batch {
			tx.attempt(u)
		}
		return nil
	})
	if s.writer.link.broken() {
		s.loseLead()
	}
	return err
}

// result is the update's own outcome. A refusal may rest on what the batch wrote, so it counts only if that was committed.
func (u *update) result(batchErr error) error { return cmp.Or(batchErr, u.refusal) }

// attempt runs an update so that its refusal leaves the rest of the batch alone.
func (tx *Tx) attempt(u *update) {
	head := tx.ledger.head
	tx.conn.current, tx.conn.tenant = u, u.tenant
	if err := u.fn(tx); err != nil || u.refusal != nil {
		tx.conn.refuse(u, err)
		tx.ledger.head = head
	}
}

// transact is for the one goroutine that writes.
func (s *Store) transact(fn func(*Tx) error) error {
	tx := &Tx{View: View{conn{pipeline: s.writer}, s.logID}, ledger: &s.ledger, logged: map[tidings]bool{}}
	s.writer.begin(statement{sql: s.writer.dialect.beginWrite})
	err := fn(tx)
	if err == nil {
		err = s.writer.commit()
	}
	if err != nil {
		s.writer.end()
		s.ledger.head, s.ledger.owners = 0, nil
		return err
	}
	s.bus.wake(tx.topics, tx.logged)
	return nil
}
