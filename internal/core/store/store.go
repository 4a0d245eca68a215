// Package store keeps the event log, its projections and the task queue in SQLite or PostgreSQL, so that all three
// change in one transaction. It runs in the core, which is Andon's server. A projection is a table that is
// derived from the log. A task is work that is queued for a worker, the process that runs sessions.
//
// Start with [Read] and [Store.Update]. Read provides a [View] and Update a [Tx]. Both group their methods by
// subject, as in v.Sessions().Get(id) or tx.Tokens().Save(token). [Tx.Apply] is the usual way to write: it logs
// events, updates the projections and queues tasks.
//
// Below that, commit.go batches updates, pipeline.go batches statements, tenant.go restricts each statement to one
// tenant, and dialect.go holds what differs between the two databases.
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

// Store is an open database. A single goroutine does all the writing, and readers never wait for it.
type Store struct {
	database database
	logID    string
	bus      *bus
	lead     leadership

	lifetime context.Context // Every connection to the database ends with this context.
	cancel   context.CancelFunc

	writer  *pipeline
	cache   writerCache
	updates chan *update
	closing chan struct{}
	closed  chan struct{}

	reserve    *disk.Reserve // nil unless the store is a file
	outOfSpace atomic.Bool

	readers readerPool
}

// database describes the SQLite file or PostgreSQL database that holds a store.
type database struct {
	name    string // safe to show: it has no password
	dialect *dialect
	readers int  // how many reads run at once
	shared  bool // other cores can use the same database, so this one must be the leader
	connect func(lifetime context.Context, writer bool) (driverConn, error)
}

// The values of connect's writer argument.
const (
	forWriting = true
	forReading = false
)

// The codes of the problems that only this package reports.
const (
	codeBadDatabaseURL   = "bad_database_url"
	codeUnusableDatabase = "unusable_database"
	codeStoreMoved       = "store_moved"
	codeStoreTooNew      = "store_too_new"
	codeTargetNotEmpty   = "target_not_empty"
)

// Open opens a SQLite file or a postgres:// URL, and creates or migrates the store as needed. If another core is
// the leader, it returns ErrStandby without waiting.
func Open(ctx context.Context, source string) (*Store, error) {
	s, err := open(ctx, source)
	if !IsURL(source) {
		reserve := reserveBeside(source)
		// Only a running core can stop sessions, so the core must be able to start on a full disk too.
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
	stop := context.AfterFunc(ctx, s.cancel)
	defer stop()
	if err := s.transact(s.prepare); err != nil {
		return nil, errors.Join(s.cantOpen(err), s.release())
	}
	return s, nil
}

// connect opens the writer's connection and, on a shared database, becomes the leader. It does not check what the
// database holds, and does not start the write loop.
func connect(ctx context.Context, source string) (_ *Store, err error) {
	s := &Store{bus: newBus(), updates: make(chan *update), closing: make(chan struct{}), closed: make(chan struct{})}
	switch {
	case IsURL(source):
		s.database, err = postgresDatabase(source)
		if err != nil {
			return nil, err
		}
	case strings.Contains(source, "://"):
		return nil, api.Failure(codeBadDatabaseURL, "the database's URL must start with postgres://")
	default:
		s.database = sqliteDatabase(source)
	}
	s.lead.lost = make(chan struct{})
	s.readers.slots = make(chan struct{}, s.database.readers)
	s.lifetime, s.cancel = context.WithCancel(context.Background())
	stop := context.AfterFunc(ctx, s.cancel)
	defer stop()

	writer, err := s.database.connect(s.lifetime, forWriting)
	if err == nil {
		s.writer = newPipeline(writer, s.database.dialect)
		if s.database.shared {
			s.writer.driverConn = leaderConn{writer, &s.lead}
			s.lead.term = rand.Text()
			err = s.transact(takeLead)
		}
	}
	if err != nil {
		return nil, errors.Join(s.cantOpen(err), s.release())
	}
	return s, nil
}

// cantOpen adds the store's name to an error. It turns an unreachable database into ErrStandby.
func (s *Store) cantOpen(err error) error {
	if api.HasCode(err, codeDatabaseAway) {
		err = fmt.Errorf("%w: %s", ErrStandby, api.AsProblem(err).Detail)
	}
	problem, ok := errors.AsType[*api.Problem](err)
	if !ok {
		return fmt.Errorf("open the store %s: %w", s.database.name, err)
	}
	// The name goes into a new problem, because api.AsProblem would drop the text of a plain wrapper.
	named := api.NewProblem(problem.Status, problem.Code, "open the store %s: %w", s.database.name, err)
	if detail, hasHint := strings.CutSuffix(named.Detail, "\n"+problem.Hint); hasHint {
		named.Detail = detail
		named.Hint = problem.Hint
	}
	return named
}

// Shared reports whether other cores may take this store over.
func (s *Store) Shared() bool { return s.database.shared }

// Close waits for the commit and the reads in progress, and refuses later ones.
func (s *Store) Close() error {
	close(s.closing)
	<-s.closed
	return s.release()
}

func (s *Store) release() error {
	s.cancel()
	var errs []error
	if s.writer != nil {
		errs = append(errs, s.writer.driverConn.close())
	}
	return errors.Join(append(errs, s.readers.close())...)
}

// View is a consistent snapshot of the store, for reading.
type View struct {
	conn  conn
	logID string
}

// Read calls fn with a view of the latest commit, and returns fn's result.
func Read[T any](ctx context.Context, s *Store, fn func(View) (T, error)) (result T, err error) {
	select {
	case s.readers.slots <- struct{}{}:
	case <-s.closing:
		return result, errClosed
	case <-s.lead.lost:
		return result, errNotLeader
	case <-ctx.Done():
		return result, ctx.Err()
	}
	reader := s.readers.take()
	defer func() { s.readers.put(reader) }()

	if err := s.Leads(); err != nil {
		return result, err
	}
	if reader == nil || reader.driverConn.broken() {
		l, err := s.database.connect(s.lifetime, forReading)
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
