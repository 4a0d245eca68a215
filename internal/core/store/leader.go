package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/andon/andon/api"
)

// Of the cores that share a database, the one whose writing connection holds an
// advisory lock leads. It writes through no other connection and never opens
// that one again, so once the lock is gone it can commit nothing.
const (
	heartbeat = time.Second      // how often the leader shows that it is there
	lease     = 8 * time.Second  // how long it trusts that, which must be less than silence
	silence   = 10 * time.Second // how long a silent leader keeps the lock

	lockClass = `1634624623` // "ando"; the lock's other key is the schema
	lockKey   = `(hashtext(current_schema()) & 2147483647)`
)

// ErrStandby says that the store can't be had for now: another core leads, or
// the database is away. Open it again in a second.
var ErrStandby = errors.New("this core does not lead")

var errDeposed = api.Unavailable(api.CodeNotLeader, "this core no longer leads").WithHint("try again, here or at another core")

// Lost closes when this store has lost the lead, for good. Close it, and open it again.
func (s *Store) Lost() <-chan struct{} { return s.lead.lost }

// Leads is nil while the database has lately shown that this core leads. It does no I/O.
func (s *Store) Leads() error {
	if !s.database.shared {
		return nil
	}
	s.lead.mu.Lock()
	defer s.lead.mu.Unlock()
	// The monotonic clock misses a machine's sleep, and the wall clock can be set back.
	if s.lead.over || max(time.Since(s.lead.proven), time.Since(s.lead.proven.Round(0))) > lease {
		return errDeposed
	}
	return nil
}

// lead is one term as the leader.
type lead struct {
	term string
	lost chan struct{}

	mu     sync.Mutex
	proven time.Time // when the last statement that the lock's connection ran was sent
	over   bool
}

// leadingLink renews the lease at each answer.
type leadingLink struct {
	link
	lead *lead
}

func (l leadingLink) send(statements []statement) (int, error) {
	sent := time.Now()
	failed, err := l.link.send(statements)
	if err == nil {
		l.lead.mu.Lock()
		defer l.lead.mu.Unlock()
		l.lead.proven = sent
	}
	return failed, err
}

// takeLead takes the lock, if need be from a leader that has gone silent.
func takeLead(tx *Tx) error {
	c := tx.conn
	// The server's own timeouts miss a leader that stopped halfway through a message.
	_, err := c.one(`
		SELECT count(pg_terminate_backend(pid, 1000)) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND classid = `+lockClass+` AND objid = CAST(`+lockKey+` AS oid) AND granted
		  AND datname = current_database() AND usename = current_user
		  AND wait_event_type = 'Client' AND state_change < now() - CAST(CAST(? AS TEXT) AS interval)`,
		[]any{silence.String()}, new(int))
	if err != nil {
		return err
	}
	taken, err := c.one(`SELECT 1 WHERE pg_try_advisory_lock(`+lockClass+`, `+lockKey+`)`, nil, new(int))
	if err != nil {
		return err
	} else if !taken {
		return fmt.Errorf("%w: another core does", ErrStandby)
	}
	_, err = c.one(`SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`, nil, new(string))
	return err
}

// checkTerm opens each read, so that a leader that has not yet heard of its successor answers nothing.
func (s *Store) checkTerm() statement {
	return statement{sql: `SELECT value FROM meta WHERE key = 'term'`, row: func(row scanner) (bool, error) {
		var term string
		err := row.Scan(&term)
		if err == nil && term != s.lead.term {
			s.loseLead()
			err = errDeposed
		}
		return false, err
	}}
}

// loseLead ends every call that is under way, and every wait.
func (s *Store) loseLead() {
	s.lead.mu.Lock()
	defer s.lead.mu.Unlock()
	if !s.lead.over {
		s.lead.over = true
		close(s.lead.lost)
		s.end()
		s.bus.wakeAll()
	}
}

// Peek reads a PostgreSQL store without leading it. It is for a standby.
func Peek(ctx context.Context, url string, fn func(View) error) error {
	db, err := postgresDatabase(url)
	if err != nil {
		return err
	}
	l, err := db.connect(ctx, false)
	if err != nil {
		return err
	}
	reader := newPipeline(l, db.dialect)
	reader.begin(statement{sql: db.dialect.beginRead})
	err = fn(View{conn: conn{reader, TenantOf(ctx)}})
	reader.end()
	return errors.Join(err, l.close())
}
