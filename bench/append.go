package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"
	_ "modernc.org/sqlite" // the core's own driver

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/workerrpc"
)

const (
	writers         = 64
	appendsPerRound = 100 // by each writer
)

// An appender appends one event for a writer, and returns once it is on disk.
type appender func(writer int) error

var appendedKey = api.Input{Mode: api.InputLiteral, Keys: "a"}

func measureAppend(ctx context.Context, ws *workspace, o options) ([]row, error) {
	c, err := openBenchCore(ctx, ws, "")
	if err != nil {
		return nil, err
	}
	bare, err := openBareLog(ws)
	if err != nil {
		return nil, err
	}
	audits, err := c.compareRates("Durable appends, 64 writers", o.rounds, c.audit, bare.appender(c.ids, session.Audit(appendedKey)))
	if err != nil {
		return nil, err
	}
	reports, err := c.compareRates("  that also change a session", o.rounds, c.report, bare.appender(c.ids, changed(100)))
	if err != nil {
		return nil, err
	}
	return []row{audits.atLeast(0.4), reports.row}, nil
}

// compareRates compares the rates of two appenders. It also checks that each call to the core appended one event.
func (c *benchCore) compareRates(name string, rounds int, andon, peer appender) (comparison, error) {
	const perRound = writers * appendsPerRound
	checked := func() (time.Duration, error) {
		before, err := c.head()
		if err != nil {
			return 0, err
		}
		took, err := round(andon)
		if err != nil {
			return 0, err
		}
		after, err := c.head()
		if err == nil && after-before != perRound {
			err = fmt.Errorf("%d calls appended %d events", perRound, after-before)
		}
		return took, err
	}
	ours, theirs, err := interleave(rounds, checked, func() (time.Duration, error) { return round(peer) })
	if err != nil {
		return comparison{}, err
	}
	return compare(name, "%.0f/s", perRound/ours.percentile(50).Seconds(), perRound/theirs.percentile(50).Seconds()), nil
}

// round times appendsPerRound appends by each of the writers, which run concurrently.
func round(appendOne appender) (time.Duration, error) {
	var group errgroup.Group
	start := time.Now()
	for writer := range writers {
		group.Go(func() (err error) {
			for i := 0; i < appendsPerRound && err == nil; i++ {
				err = appendOne(writer)
			}
			return err
		})
	}
	err := group.Wait()
	return time.Since(start), err
}

// benchCore is a core in this process, with a launched session for each writer.
type benchCore struct {
	*core.Core
	ctx     context.Context
	worker  api.WorkerRef
	ids     []string
	reports [writers]int
}

// stubWorker returns a worker that accepts input and discards it.
func stubWorker() *workerrpc.Live {
	return &workerrpc.Live{Input: func(context.Context, string, string, api.Input) (bool, error) { return false, nil }}
}

func openBenchCore(ctx context.Context, ws *workspace, database string) (*benchCore, error) {
	opened, err := core.Open(ctx, core.Options{DataDir: ws.root, DefaultRepo: ws.root, Database: database})
	if err != nil {
		return nil, err
	}
	ws.onClose(opened.Close)
	info := api.WorkerInfo{ID: "bench", Capabilities: []string{api.RuntimeCapability(api.DefaultRuntime)}}
	registration, err := opened.Scheduler.Register(ctx, info, stubWorker())
	c := &benchCore{Core: opened, ctx: ctx, worker: registration.Worker}
	for err == nil && len(c.ids) < writers {
		err = c.launch()
	}
	return c, err
}

func (c *benchCore) launch() error {
	if _, err := c.CreateSession(c.ctx, auth.Caller{Actor: "operator"}, api.NewSession{}); err != nil {
		return err
	}
	task, err := c.Scheduler.Poll(c.ctx, c.worker)
	if err != nil {
		return err
	}
	c.ids = append(c.ids, task.SessionID)
	return c.Scheduler.Report(c.ctx, c.worker, api.Report{RunRef: task.RunRef, Task: &task.TaskRef, Done: true, Events: []api.Payload{
		api.SessionAssigned{Worker: c.worker.ID},
		api.SessionLaunched{Capabilities: []api.Capability{api.CanInput}},
		api.StatusChanged{Status: api.Working},
	}})
}

func (c *benchCore) audit(writer int) error {
	return c.Relay.Input(c.ctx, "operator", rand.Text(), c.ids[writer], appendedKey)
}

func (c *benchCore) report(writer int) error {
	c.reports[writer]++ // The core drops a report that repeats the last one.
	return c.Scheduler.Report(c.ctx, c.worker, api.Report{
		RunRef: api.RunRef{SessionID: c.ids[writer], Run: 1},
		Events: []api.Payload{changed(c.reports[writer])},
	})
}

func changed(lines int) api.Payload {
	return api.WorktreeChanged{Changes: api.Changes{Files: 1, Additions: lines}}
}

func (c *benchCore) head() (int64, error) {
	page, err := c.Query.Events(c.ctx, api.EventQuery{Reverse: true, Limit: 1})
	if err != nil {
		return 0, err
	}
	return page.Events[0].Seq, nil
}

// bareLog is the peer. It has only the core's events table and one of its indexes.
type bareLog struct {
	db      *sql.DB
	insert  *sql.Stmt
	pending chan bareRow
}

type bareRow struct {
	values []any
	done   chan error
}

func openBareLog(ws *workspace) (*bareLog, error) {
	source := url.URL{Scheme: "file", Path: ws.path("bare.db"), RawQuery: "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	ws.onClose(db.Close)
	db.SetMaxOpenConns(1)
	_, err = db.Exec(`
		CREATE TABLE events (seq INTEGER PRIMARY KEY, id TEXT NOT NULL, session_id TEXT NOT NULL, tenant TEXT NOT NULL,
			actor TEXT NOT NULL, time INTEGER NOT NULL, type TEXT NOT NULL, payload TEXT NOT NULL, schema_version INTEGER NOT NULL) STRICT;
		CREATE INDEX events_by_session ON events (session_id, seq)`)
	if err != nil {
		return nil, err
	}
	l := &bareLog{db: db, pending: make(chan bareRow, writers)}
	l.insert, err = db.Prepare(`INSERT INTO events VALUES (NULL, ?, ?, 'default', 'operator', ?, ?, ?, 1)`)
	if err != nil {
		return nil, err
	}
	go l.write()
	ws.onClose(func() error {
		close(l.pending)
		return nil
	})
	return l, nil
}

func (l *bareLog) appender(sessionIDs []string, payload api.Payload) appender {
	return func(writer int) error {
		text, err := json.Marshal(payload)
		if err != nil {
			return err
		}
		done := make(chan error, 1)
		l.pending <- bareRow{[]any{rand.Text(), sessionIDs[writer], time.Now().UnixMicro(), payload.EventType(), string(text)}, done}
		return <-done
	}
}

// write inserts rows, and commits whenever no more are waiting.
func (l *bareLog) write() {
	for first := range l.pending {
		_, err := l.db.Exec("BEGIN IMMEDIATE")
		batch := []bareRow{first}
		for i := 0; i < len(batch) && err == nil; i++ {
			_, err = l.insert.Exec(batch[i].values...)
			if len(l.pending) > 0 {
				batch = append(batch, <-l.pending)
			}
		}
		if err == nil {
			_, err = l.db.Exec("COMMIT")
		}
		for _, row := range batch {
			row.done <- err
		}
	}
}
