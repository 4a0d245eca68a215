// Package store keeps the event log, its projections and the task queue in
// SQLite, so that they change in one transaction.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// readers is how many reads run at once.
const readers = 4

// Store is an open database. One goroutine writes; readers never wait for it.
type Store struct {
	db    *sql.DB
	logID string
	bus   bus

	writer  *conn
	updates chan *update
	closing chan struct{}
	closed  chan struct{}

	idleReaders chan *conn
}

// Open opens the database at path, making or migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	s, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open the store %s: %w", path, err)
	}
	go s.writeLoop()
	return s, nil
}

func open(ctx context.Context, path string) (_ *Store, err error) {
	// SQLite would make the file world-readable. Its side files copy this mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	source := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(10000)&_pragma=synchronous(FULL)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	s := &Store{
		db:          db,
		updates:     make(chan *update),
		closing:     make(chan struct{}),
		closed:      make(chan struct{}),
		idleReaders: make(chan *conn, readers),
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.release())
		}
	}()
	if s.writer, err = connect(ctx, db); err != nil {
		return nil, err
	}
	if err := s.prepare(); err != nil {
		return nil, err
	}
	for range readers {
		reader, err := connect(ctx, db)
		if err != nil {
			return nil, err
		}
		s.idleReaders <- reader
	}
	return s, nil
}

// Close waits for the commit under way, and refuses later ones. No View may be running.
func (s *Store) Close() error {
	close(s.closing)
	<-s.closed
	return s.release()
}

func (s *Store) release() error {
	var errs []error
	for len(s.idleReaders) > 0 {
		errs = append(errs, (<-s.idleReaders).close())
	}
	if s.writer != nil {
		errs = append(errs, s.writer.close())
	}
	return errors.Join(append(errs, s.db.Close())...)
}

// View is the store as of one moment.
type View struct {
	conn  *conn
	logID string
}

// Read gives fn a view of the last commit, and passes on what fn gives.
func Read[T any](ctx context.Context, s *Store, fn func(View) (T, error)) (result T, err error) {
	var reader *conn
	select {
	case reader = <-s.idleReaders:
	case <-s.closing:
		return result, errClosed
	case <-ctx.Done():
		return result, ctx.Err()
	}
	defer func() { s.idleReaders <- reader }()

	if err := reader.exec("BEGIN"); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, reader.exec("ROLLBACK")) }()
	return fn(View{reader, s.logID})
}

// ErrStandby says that the store can't be had for now: another core leads, or
// the database is away. Open it again in a second.
var ErrStandby = errors.New("this core does not lead")

// Lost closes when this store has lost the lead, for good. Close it, and open it again.
func (s *Store) Lost() <-chan struct{} { return nil }

// Leads is nil while no other core can have taken the lead. It does no I/O.
func (s *Store) Leads() error { return nil }

// IsURL tells a PostgreSQL database from a SQLite file.
func IsURL(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}
