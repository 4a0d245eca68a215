package store

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/andon/andon/api"
)

// maxBatch is the largest number of updates in one commit. It limits how long the first update waits for the others.
const maxBatch = 256

var errClosed = api.Unavailable(api.CodeShuttingDown, "the core is shutting down")

func storageFull(cause error) *api.Problem {
	return api.NewProblem(http.StatusInsufficientStorage, api.CodeStorageFull, "the event log can't be written: %v", cause)
}

// Tx is a View that can also write. Its reads see its own writes.
type Tx struct {
	View
	cache *writerCache
	// After the commit, the bus wakes these topics and the followers of these events.
	topics []Topic
	logged map[eventKey]bool
}

// setTenant restricts tx to a tenant, or lifts the restriction if tenant is empty. It returns the previous tenant.
func (tx *Tx) setTenant(tenant string) (previous string) {
	previous = tx.conn.tenant
	tx.conn.tenant = tenant
	return previous
}

// update is one call of Store.Update, on its way through the write loop.
type update struct {
	fn       func(*Tx) error
	tenant   string
	priority Priority
	refusal  error // why this update failed, if the rest of its batch can still commit
	done     chan error
}

// Update runs fn in a transaction, and returns once the commit is on disk. If fn fails, nothing that it wrote is
// kept. Concurrent updates share one commit, so fn must be quick and do no I/O except through tx. After an error with
// status 503, the transaction may or may not have been committed.
func (s *Store) Update(ctx context.Context, fn func(tx *Tx) error) error {
	u := &update{fn: fn, tenant: TenantOf(ctx), priority: priorityOf(ctx), done: make(chan error, 1)}
	select {
	case s.updates <- u:
		return <-u.done
	case <-s.closing:
		return errClosed
	case <-s.lead.lost:
		return errNotLeader
	case <-ctx.Done():
		return ctx.Err()
	}
}

// writeLoop is the only goroutine that writes. On a shared database it also commits an empty batch at each
// heartbeat, which keeps this core the leader.
func (s *Store) writeLoop() {
	defer close(s.closed)
	var heartbeats <-chan time.Time
	if s.database.shared {
		heartbeats = time.Tick(heartbeatInterval)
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

// gather returns first and the updates that arrived during the last commit. It does not wait for more.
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
	if s.writer.driverConn.broken() {
		s.loseLead()
	}
	return err
}

// result returns the update's outcome. The batch's error takes priority over the update's own, because the update may
// have failed only because of an earlier write in the batch, which was never committed.
func (u *update) result(batchErr error) error { return cmp.Or(batchErr, u.refusal) }

// attempt runs one update of a batch. If the update fails, only its own writes are undone.
func (tx *Tx) attempt(u *update) {
	head := tx.cache.head
	tx.conn.current = u
	tx.conn.tenant = u.tenant
	if err := u.fn(tx); err != nil || u.refusal != nil {
		tx.conn.refuse(u, err)
		tx.cache.head = head
	}
}

// transact runs fn in a write transaction and then wakes the readers. Only one goroutine may call it at a time.
func (s *Store) transact(fn func(*Tx) error) error {
	tx := &Tx{View: View{conn{pipeline: s.writer}, s.logID}, cache: &s.cache, logged: map[eventKey]bool{}}
	s.writer.begin(statement{sql: s.writer.dialect.beginWrite})
	err := fn(tx)
	if err == nil {
		err = s.writer.commit()
	}
	if err != nil {
		s.writer.end()
		s.cache.head = 0
		s.cache.tenants = nil
		return err
	}
	s.bus.wake(tx.topics, tx.logged)
	return nil
}
