package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

var logEvents = flag.Int("events", 1_000_000, "log, log-postgres: events in the long log; the peer has a tenth as many")

const (
	eventsPerSession = 100
	logSamples       = 51
)

// sessionsInShortLog is used to size the queries, so that both logs return the same number of results.
func sessionsInShortLog() int { return *logEvents / 10 / eventsPerSession }

func measureLongLog(ctx context.Context, ws *workspace, o options) ([]row, error) {
	if err := errors.Join(os.Mkdir(ws.path("long"), 0o700), os.Mkdir(ws.path("short"), 0o700)); err != nil {
		return nil, err
	}
	return compareLogs(ctx, ws, o, "SQLite", ws.path("long/andon.db"), ws.path("short/andon.db"))
}

func measureLongLogOnPostgres(ctx context.Context, ws *workspace, o options) ([]row, error) {
	urls, err := newDatabases(ctx, ws, 2)
	if err != nil {
		return nil, err
	}
	return compareLogs(ctx, ws, o, "PostgreSQL", urls[0], urls[1])
}

// logRead is a query of the store. Its read function returns the number of results.
type logRead struct {
	name  string
	limit float64
	found int // the fewest results that are acceptable
	read  func(store.View) (int, error)
}

func searchFor(text string) func(store.View) (int, error) {
	return func(v store.View) (int, error) {
		page, err := v.Events().Search(api.SearchQuery{Text: text})
		return len(page.Hits), err
	}
}

var logReads = []logRead{
	{"search for a word in every message", 3, api.DefaultHits, searchFor("please")},
	{"search for a word that just fills a page of the shorter", 3, 1, searchFor("seldom0")},
	{"search for a word that only the oldest has", 3, 1, searchFor("first")},
	{"search for a common word and a rare one", 3, 1, searchFor("please first")},
	{"events of a rare type", 1.5, 1, func(v store.View) (int, error) {
		page, err := v.Events().Page(api.EventQuery{Types: []string{"agent"}})
		return len(page.Events), err
	}},
}

func compareLogs(ctx context.Context, ws *workspace, o options, database, long, short string) (rows []row, err error) {
	if *logEvents < 10*eventsPerSession {
		return nil, errors.New("-events must be 1000 or more")
	}
	if err := errors.Join(fillLog(ctx, long, *logEvents), fillLog(ctx, short, *logEvents/10)); err != nil {
		return nil, err
	}
	rows, err = compareServing(ctx, ws, o, database, long, short)
	if err != nil {
		return rows, err
	}

	var logs []*store.Store
	for _, source := range []string{long, short} {
		s, err := store.Open(ctx, source)
		if err != nil {
			return nil, err
		}
		defer s.Close()
		logs = append(logs, s)
	}
	for _, r := range logReads {
		ours, theirs, err := interleave(logSamples, r.on(ctx, logs[0]), r.on(ctx, logs[1]))
		if err != nil {
			return nil, err
		}
		rows = append(rows, compareTimes("  "+r.name, 50, ours, theirs).atMost(r.limit))
	}
	return rows, nil
}

func (r logRead) on(ctx context.Context, s *store.Store) trial {
	return func() (time.Duration, error) {
		start := time.Now()
		found, err := store.Read(store.WithTenant(ctx, api.DefaultTenant), s, r.read)
		if err == nil && found < r.found {
			err = fmt.Errorf("%s found %d", r.name, found)
		}
		return time.Since(start), err
	}
}

// fillLog records ended sessions, as a core would.
func fillLog(ctx context.Context, source string, events int) error {
	s, err := store.Open(ctx, source)
	if err != nil {
		return err
	}
	const sessionsInACommit = 20
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 50_000)
	sessions := events / eventsPerSession
	for first := 0; first < sessions && err == nil; first += sessionsInACommit {
		err = s.Update(ctx, func(tx *store.Tx) (err error) {
			for n := first; n < min(first+sessionsInACommit, sessions) && err == nil; n++ {
				id := "s" + strconv.Itoa(n)
				_, err = tx.Apply(session.Session{Session: api.Session{ID: id}}, "bench", session.Change{Events: history(n, words)})
			}
			return err
		})
	}
	err = errors.Join(err, s.Close())
	if err != nil || !store.IsURL(source) {
		return err
	}
	conn, err := pgx.Connect(ctx, source)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, "VACUUM ANALYZE") // Otherwise autovacuum would run during the samples.
	return errors.Join(err, conn.Close(ctx))
}

// history returns the events of one session. A fifth of them are searchable.
func history(n int, words *rand.Zipf) []api.Payload {
	sentence := func(start string) string {
		for range 10 {
			start += " w" + strconv.FormatUint(words.Uint64(), 10)
		}
		return start
	}
	events := []api.Payload{api.SessionCreated{Title: sentence("seldom" + strconv.Itoa(n%max(sessionsInShortLog()/api.DefaultHits, 1)))}}
	if n == 0 {
		events = append(events, api.MessageCreated{ID: "first", Role: api.RoleAssistant, Text: "please first"}, api.AgentWarned{})
	}
	for len(events) < eventsPerSession-1 {
		switch i := len(events); i % 10 {
		case 1:
			events = append(events, api.MessageCreated{ID: fmt.Sprint(n, "-", i), Role: api.RoleAssistant, Text: sentence("please")})
		case 2:
			events = append(events, api.ToolStarted{Name: "bash", Title: sentence("grep")})
		default:
			events = append(events, session.Audit(appendedKey))
		}
	}
	return append(events, api.SessionEnded{Reason: api.Exited})
}
