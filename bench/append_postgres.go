package main

import (
	"context"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/pgtest"
)

func measureAppendOnPostgres(ctx context.Context, ws *workspace, o options) ([]row, error) {
	urls, err := newDatabases(ctx, ws, 2)
	if err != nil {
		return nil, err
	}
	c, err := openBenchCore(ctx, ws, urls[0])
	if err != nil {
		return nil, err
	}
	bare, err := openBarePostgresLog(ctx, ws, urls[1])
	if err != nil {
		return nil, err
	}
	audits, err := c.compareRates("Durable appends on PostgreSQL, 64 writers", o.rounds, c.audit, bare.appender(c.ids, session.Audit(appendedKey)))
	if err != nil {
		return nil, err
	}
	reports, err := c.compareRates("  that also change a session", o.rounds, c.report, bare.appender(c.ids, changed(100)))
	if err != nil {
		return nil, err
	}
	return []row{audits.atLeast(0.5), reports.row}, nil
}

// newDatabases returns the URLs of empty databases, on a server that runs until the workspace closes.
func newDatabases(ctx context.Context, ws *workspace, count int) ([]string, error) {
	server, err := pgtest.Start(pgtest.Options{Dir: filepath.Dir(ws.root), Durable: true})
	if err != nil {
		return nil, err
	}
	ws.onClose(server.Close)
	urls := make([]string, count)
	for i := 0; i < count && err == nil; i++ {
		urls[i], err = server.NewDatabase(ctx)
	}
	return urls, err
}

// openBarePostgresLog returns the peer for PostgreSQL. It sends all waiting rows as one batch, with one round trip
// and one commit.
func openBarePostgresLog(ctx context.Context, ws *workspace, url string) (*bareLog, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	ws.onClose(func() error { return conn.Close(context.Background()) })
	_, err = conn.Exec(ctx, `
		CREATE TABLE events (seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, id TEXT NOT NULL, session_id TEXT NOT NULL, tenant TEXT NOT NULL,
			actor TEXT NOT NULL, time BIGINT NOT NULL, type TEXT NOT NULL, payload TEXT NOT NULL, schema_version BIGINT NOT NULL);
		CREATE INDEX events_by_session ON events (session_id, seq)`)
	if err != nil {
		return nil, err
	}
	l := &bareLog{pending: make(chan bareRow, writers)}
	ws.onClose(func() error {
		close(l.pending)
		return nil
	})
	go func() {
		for first := range l.pending {
			rows, batch := []bareRow{first}, &pgx.Batch{}
			for i := 0; i < len(rows); i++ {
				batch.Queue(`INSERT INTO events VALUES (DEFAULT, $1, $2, 'default', 'operator', $3, $4, $5, 1)`, rows[i].values...)
				if len(l.pending) > 0 {
					rows = append(rows, <-l.pending)
				}
			}
			err := conn.SendBatch(ctx, batch).Close()
			for _, row := range rows {
				row.done <- err
			}
		}
	}()
	return l, nil
}
