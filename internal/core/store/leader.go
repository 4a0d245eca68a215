package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/andon/andon/api"
)

// Among the cores that share a database, the leader is the one whose writing connection holds an advisory lock.
// The leader writes through no other connection and never reopens that one, so it can commit nothing once it has
// lost the lock.
const (
	heartbeatInterval = time.Second      // how often the leader sends a statement on that connection
	leaseDuration     = 8 * time.Second  // how long one such statement confirms the lead; less than silenceTimeout
	silenceTimeout    = 10 * time.Second // how long a silent leader keeps the lock

	lockClass = `1634624623` // "ando"; the lock's other key is the schema
	lockKey   = `(hashtext(current_schema()) & 2147483647)`
)

// ErrStandby says that the store can't be opened for now, because another core leads or the database is
// unreachable. Try again in a second.
var ErrStandby = errors.New("this core does not lead")

var errNotLeader = api.Unavailable(api.CodeNotLeader, "this core no longer leads").WithHint("try again, here or at another core")

// Lost returns a channel that is closed when this core stops being the leader. The store is then unusable: close
// it and open it again.
func (s *Store) Lost() <-chan struct{} { return s.lead.lost }

// Leads returns nil if the database has recently confirmed that this core is the leader. It does no I/O.
func (s *Store) Leads() error {
	if !s.database.shared {
		return nil
	}
	s.lead.mu.Lock()
	defer s.lead.mu.Unlock()
	// Check both clocks: the monotonic one stops while the machine sleeps, and the wall clock can be set back.
	if s.lead.over || max(time.Since(s.lead.confirmedAt), time.Since(s.lead.confirmedAt.Round(0))) > leaseDuration {
		return errNotLeader
	}
	return nil
}

// leadership is the state of one term, which is one period in which this core is the leader.
type leadership struct {
	term string
	lost chan struct{}

	mu          sync.Mutex
	confirmedAt time.Time // when the last successful statement on the lock's connection was sent
	over        bool
}

// leaderConn is the leader's writing connection. Each successful round trip renews the lease.
type leaderConn struct {
	driverConn
	lead *leadership
}

func (l leaderConn) send(statements []statement) (int, error) {
	sent := time.Now()
	failed, err := l.driverConn.send(statements)
	if err == nil {
		l.lead.mu.Lock()
		defer l.lead.mu.Unlock()
		l.lead.confirmedAt = sent
	}
	return failed, err
}

// takeLead takes the advisory lock. If the current leader has been silent for too long, it first ends that
// leader's connection.
func takeLead(tx *Tx) error {
	c := tx.conn
	// The server's own timeouts miss a leader that stopped halfway through a message.
	_, err := c.one(`
		SELECT count(pg_terminate_backend(pid, 1000)) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND classid = `+lockClass+` AND objid = CAST(`+lockKey+` AS oid) AND granted
		  AND datname = current_database() AND usename = current_user
		  AND wait_event_type = 'Client' AND state_change < now() - CAST(CAST(? AS TEXT) AS interval)`,
		[]any{silenceTimeout.String()}, new(int))
	if err != nil {
		return err
	}
	taken, err := c.one(`SELECT 1 WHERE pg_try_advisory_lock(`+lockClass+`, `+lockKey+`)`, nil, new(int))
	if err != nil {
		return err
	}
	if !taken {
		return fmt.Errorf("%w: another core does", ErrStandby)
	}
	_, err = c.one(`SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`, nil, new(string))
	return err
}

// checkTerm returns the statement that starts each read. The statement fails if another core has become the leader.
// So a core that has not yet noticed that it lost the lead can't return outdated data.
func (s *Store) checkTerm() statement {
	return statement{sql: `SELECT value FROM meta WHERE key = 'term'`, row: func(row scanner) (bool, error) {
		var term string
		err := row.Scan(&term)
		if err == nil && term != s.lead.term {
			s.loseLead()
			err = errNotLeader
		}
		return false, err
	}}
}

// loseLead marks the term as over, cancels the calls in progress and wakes every waiting reader.
func (s *Store) loseLead() {
	s.lead.mu.Lock()
	defer s.lead.mu.Unlock()
	if !s.lead.over {
		s.lead.over = true
		close(s.lead.lost)
		s.cancel()
		s.bus.wakeAll()
	}
}

// Peek reads a PostgreSQL store without becoming its leader. A standby core uses it.
func Peek(ctx context.Context, url string, fn func(View) error) error {
	db, err := postgresDatabase(url)
	if err != nil {
		return err
	}
	l, err := db.connect(ctx, forReading)
	if err != nil {
		return err
	}
	reader := newPipeline(l, db.dialect)
	reader.begin(statement{sql: db.dialect.beginRead})
	err = fn(View{conn: conn{reader, TenantOf(ctx)}})
	reader.end()
	return errors.Join(err, l.close())
}
