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
	// The hint makes a tenant's index the choice only when no other fits.
	isTenant:     "likelihood(%s = %s, 0.05)",
	tables:       `SELECT name FROM sqlite_schema WHERE type = 'table'`,
	searchSchema: ftsSchema,
	index:        indexInFTS,
	find:         findInFTS,
}

func sqliteDatabase(path string) database {
	return database{name: path, dialect: sqliteDialect, readers: 4, connect: func(ctx context.Context, writer bool) (link, error) {
		if writer {
			if err := createPrivate(path); err != nil {
				return nil, err
			}
		}
		return connectSQLite(ctx, path)
	}}
}

// sqliteLink keeps every statement that it has run prepared.
type sqliteLink struct {
	db         *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

// createPrivate makes sure that there is a file. SQLite would make it world-readable. Its side files copy this mode.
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

// sqliteOptions never create a file, so a reader can't put an empty store in the place of a deleted one.
// On macOS, only a full fsync gets past the drive's cache.
const sqliteOptions = "mode=rw&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
	"&_pragma=fullfsync(ON)&_pragma=checkpoint_fullfsync(ON)"

func connectSQLite(ctx context.Context, path string) (link, error) {
	source := url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(explainSQLite(err), db.Close())
	}
	return &sqliteLink{db, conn, map[string]*sql.Stmt{}}, nil
}

func (l *sqliteLink) send(statements []statement) (int, error) {
	for i, s := range statements {
		if err := l.run(s); err != nil {
			return i, explainSQLite(err)
		}
	}
	return 0, nil
}

func (l *sqliteLink) run(s statement) (err error) {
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

func (l *sqliteLink) script(sql string) error {
	_, err := l.conn.ExecContext(context.Background(), sql)
	return explainSQLite(err)
}

func (*sqliteLink) broken() bool { return false }

func (l *sqliteLink) close() error {
	var errs []error
	for _, prepared := range l.statements {
		errs = append(errs, prepared.Close())
	}
	return errors.Join(append(errs, l.conn.Close(), l.db.Close())...)
}

// explainSQLite turns the failures that an operator can mend into problems that say how.
func explainSQLite(err error) error {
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
