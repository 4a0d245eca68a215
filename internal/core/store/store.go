// Package store keeps the event log, its projections and the task queue in
// SQLite or PostgreSQL, so that they change in one transaction.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/disk"
)

// Store is an open database. One goroutine writes; readers never wait for it.
type Store struct {
	database database
	logID    string
	bus      *bus
	lead     lead

	life context.Context // of its links
	end  context.CancelFunc

	writer  *pipeline
	ledger  ledger
	updates chan *update
	closing chan struct{}
	closed  chan struct{}

	reserve    *disk.Reserve // nil unless the store is a file
	outOfSpace atomic.Bool

	readers readers
}

// database is where a store is kept.
type database struct {
	name    string // with no password
	dialect *dialect
	readers int  // how many reads run at once
	shared  bool // other cores may want it
	connect func(life context.Context, writer bool) (link, error)
}

// Open opens a SQLite file or a postgres:// URL, making or migrating the store
// as needed. It does not wait for the lead: see ErrStandby.
func Open(ctx context.Context, source string) (*Store, error) {
	s, err := open(ctx, source)
	if !IsURL(source) {
		reserve := reserveBeside(source)
		// Sessions can be stopped only through a core, so it must start on a full disk too.
		err = retryWithReserve(reserve, Urgent, err, func() (err error) {
			s, err = open(ctx, source)
			return err
		})
		if err == nil {
			s.reserve = reserve
			_ = reserve.Refill() // CheckDisk tries again.
		}
	}
	if err != nil {
		return nil, err
	}
	go s.writeLoop()
	return s, nil
}

func open(ctx context.Context, source string) (*Store, error) {
	s, err := connect(ctx, source)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, s.end)()
	if err := s.transact(s.prepare); err != nil {
		return nil, errors.Join(s.cantOpen(err), s.release())
	}
	return s, nil
}

// connect gives a store that leads, whatever its database holds. Nothing runs its updates yet.
func connect(ctx context.Context, source string) (_ *Store, err error) {
	s := &Store{bus: newBus(), updates: make(chan *update), closing: make(chan struct{}), closed: make(chan struct{})}
	switch {
	case IsURL(source):
		s.database, err = postgresDatabase(source)
		if err != nil {
			return nil, err
		}
	case strings.Contains(source, "://"):
		return nil, errors.New("the database's URL must start with postgres://")
	default:
		s.database = sqliteDatabase(source)
	}
	s.lead.lost, s.readers.turns = make(chan struct{}), make(chan struct{}, s.database.readers)
	s.life, s.end = context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, s.end)()

	writer, err := s.database.connect(s.life, true)
	if err == nil {
		s.writer = newPipeline(writer, s.database.dialect)
		if s.database.shared {
			s.writer.link, s.lead.term = leadingLink{writer, &s.lead}, rand.Text()
			err = s.transact(takeLead)
		}
	}
	if err != nil {
		return nil, errors.Join(s.cantOpen(err), s.release())
	}
	return s, nil
}

func (s *Store) cantOpen(err error) error {
	if api.HasCode(err, codeDatabaseAway) {
		err = fmt.Errorf("%w: %s", ErrStandby, api.AsProblem(err).Detail)
	}
	return fmt.Errorf("open the store %s: %w", s.database.name, err)
}

// Shared reports whether other cores may take this store over.
func (s *Store) Shared() bool { return s.database.shared }

// Close waits for the commit and the reads under way, and refuses later ones.
func (s *Store) Close() error {
	close(s.closing)
	<-s.closed
	return s.release()
}

func (s *Store) release() error {
	s.end()
	var errs []error
	if s.writer != nil {
		errs = append(errs, s.writer.link.close())
	}
	return errors.Join(append(errs, s.readers.close())...)
}

// View is the store as of one moment.
type View struct {
	conn  conn
	logID string
}

// Read gives fn a view of the last commit, and passes on what fn gives.
func Read[T any](ctx context.Context, s *Store, fn func(View) (T, error)) (result T, err error) {
	select {
	case s.readers.turns <- struct{}{}:
	case <-s.closing:
		return result, errClosed
	case <-s.lead.lost:
		return result, errDeposed
	case <-ctx.Done():
		return result, ctx.Err()
	}
	reader := s.readers.take()
	defer func() { s.readers.put(reader) }()

	if err := s.Leads(); err != nil {
		return result, err
	}
	if reader == nil || reader.link.broken() {
		l, err := s.database.connect(s.life, false)
		if err != nil {
			return result, err
		}
		reader = newPipeline(l, s.database.dialect)
	}
	defer reader.end()
	reader.begin(statement{sql: reader.dialect.beginRead})
	if s.database.shared {
		reader.begin(s.checkTerm())
	}
	return fn(View{conn{reader, TenantOf(ctx)}, s.logID})
}
