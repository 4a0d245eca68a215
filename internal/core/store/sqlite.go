package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/andon/andon/api"
)

var sqliteDialect = &dialect{
	name:       "sqlite",
	beginWrite: "BEGIN IMMEDIATE",
	beginRead:  "BEGIN",
	schema:     strings.NewReplacer(" JSON", " TEXT"),
	query:      func(query string) string { return query },
	// With this hint, the planner uses a tenant's index only when no other index fits.
	isTenant:     "likelihood(%s = %s, 0.05)",
	tables:       `SELECT name FROM sqlite_schema WHERE type = 'table'`,
	searchSchema: ftsSchema,
	index:        indexInFTS,
	find:         findInFTS,
}

func sqliteDatabase(path string) database {
	return database{name: path, dialect: sqliteDialect, readers: 4, connect: func(ctx context.Context, writer bool) (driverConn, error) {
		if writer {
			if err := createPrivate(path); err != nil {
				return nil, err
			}
		}
		return connectSQLite(ctx, path)
	}}
}

// sqliteConn is a connection to SQLite. It caches every statement that it has prepared.
type sqliteConn struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

// createPrivate creates the file with mode 0600 unless it exists, because SQLite would make it world-readable.
// SQLite's side files get the same mode.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// With mode=rw, SQLite never creates the file, so a reader can't replace a deleted store with an empty one. On
// macOS, only fullfsync flushes the drive's cache.
const sqliteOptions = "mode=rw&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
	"&_pragma=fullfsync(ON)&_pragma=checkpoint_fullfsync(ON)"

func connectSQLite(ctx context.Context, path string) (driverConn, error) {
	source := url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(sqliteProblem(err), db.Close())
	}
	return &sqliteConn{db, conn, map[string]*sql.Stmt{}}, nil
}

func (l *sqliteConn) send(statements []statement) (int, error) {
	for i, s := range statements {
		if err := l.run(s); err != nil {
			return i, sqliteProblem(err)
		}
	}
	return 0, nil
}

func (l *sqliteConn) run(s statement) (err error) {
	prepared, ok := l.statements[s.sql]
	if !ok {
		prepared, err = l.conn.PrepareContext(context.Background(), s.sql)
		if err != nil {
			return err
		}
		l.statements[s.sql] = prepared
	}
	if s.row == nil {
		_, err := prepared.ExecContext(context.Background(), s.args...)
		return err
	}
	rows, err := prepared.QueryContext(context.Background(), s.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if more, err := s.row(rows); err != nil || !more {
			return err
		}
	}
	return rows.Err()
}

func (l *sqliteConn) script(sql string) error {
	_, err := l.conn.ExecContext(context.Background(), sql)
	return sqliteProblem(err)
}

func (*sqliteConn) broken() bool { return false }

func (l *sqliteConn) close() error {
	var errs []error
	for _, prepared := range l.statements {
		errs = append(errs, prepared.Close())
	}
	return errors.Join(append(errs, l.conn.Close(), l.db.Close())...)
}

// sqliteProblem turns the errors that an operator can fix into problems with a hint.
func sqliteProblem(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return storageFull(err).WithHint("free some space on the data folder's disk, and try again")
	case sqlite3.SQLITE_BUSY:
		return api.Unavailable(api.CodeStorageBusy, "another program keeps the event log locked").WithHint("close it, and try again")
	}
	return err
}
