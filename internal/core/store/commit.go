package store

import (
	"context"
	"errors"
	"net/http"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/andon/andon/api"
)

// maxBatch bounds how long the first update of a batch waits for the last.
const maxBatch = 256

var errClosed = api.Unavailable("shutting_down", "the core is shutting down")

// Tx is a view that can write. It sees its own writes.
type Tx struct {
	View
	topics []Topic // to wake once this is on disk
}

type update struct {
	fn   func(*Tx) error
	done chan error
}

// Update runs fn in a transaction, and returns once that is on disk. If fn
// fails, nothing that it wrote is kept. Concurrent updates share one commit, so
// fn must be quick and do no I/O but through tx.
func (s *Store) Update(ctx context.Context, fn func(tx *Tx) error) error {
	u := &update{fn: fn, done: make(chan error, 1)}
	select {
	case s.updates <- u:
		return <-u.done
	case <-s.closing:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Store) writeLoop() {
	defer close(s.closed)
	for {
		select {
		case first := <-s.updates:
			s.commit(s.gather(first))
		case <-s.closing:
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
	refusals := make([]error, len(batch))
	tx := &Tx{View: View{s.writer, s.logID}}
	err := s.writer.transact(func() (err error) {
		for i, u := range batch {
			if refusals[i], err = tx.attempt(u.fn); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		s.bus.wake(tx.topics)
	}
	for i, u := range batch {
		if err != nil {
			u.done <- explain(err)
		} else {
			u.done <- explain(refusals[i])
		}
	}
}

// attempt runs fn so that its refusal leaves the rest of the batch alone. An
// err means that the whole transaction is lost.
func (tx *Tx) attempt(fn func(*Tx) error) (refusal, err error) {
	if err := tx.conn.exec("SAVEPOINT one"); err != nil {
		return nil, err
	}
	if refusal = fn(tx); refusal != nil {
		if err := tx.conn.exec("ROLLBACK TO one"); err != nil {
			// SQLite has undone everything, and the refusal says why.
			return nil, refusal
		}
	}
	return refusal, tx.conn.exec("RELEASE one")
}

func (c *conn) transact(fn func() error) error {
	if err := c.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	err := fn()
	if err == nil {
		err = c.exec("COMMIT")
	}
	if err != nil {
		_ = c.exec("ROLLBACK") // After some errors SQLite has done so itself.
	}
	return err
}

// explain turns the failures that an operator can mend into problems that say how.
func explain(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return api.NewProblem(http.StatusInsufficientStorage, "storage_full", "the event log can't be written: %v", err).
			WithHint("free some space on the data folder's disk, and try again")
	case sqlite3.SQLITE_BUSY:
		return api.Unavailable("storage_busy", "another program keeps the event log locked").WithHint("close it, and try again")
	}
	return err
}

func (tx *Tx) nextTaskID() (id int64) {
	_, _ = tx.conn.one(`SELECT coalesce(max(id), 0) + 1 FROM tasks`, nil, &id)
	return id
}
