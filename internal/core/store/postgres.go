package store

import (
	"context"
	"errors"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/andon/andon/api"
)

const (
	// replyTimeout is how long the database may stay silent while a reply is due.
	replyTimeout  = 8 * time.Second
	scriptTimeout = 10 * time.Minute
)

var postgresDialect = &dialect{
	name:       "postgres",
	beginWrite: "BEGIN ISOLATION LEVEL READ COMMITTED",
	beginRead:  "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
	schema: strings.NewReplacer(" INTEGER", " BIGINT", " BLOB", " BYTEA", " TEXT", ` TEXT COLLATE "C"`,
		" STRICT", "", ", WITHOUT ROWID", ""),
	query:        rewriteForPostgres,
	isTenant:     "%s = %s",
	tables:       `SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()`,
	searchSchema: ginSchema,
	index:        indexInGIN,
	find:         findInGIN,
}

var indexedBy = regexp.MustCompile(`INDEXED BY \w+`)

func rewriteForPostgres(query string) string {
	query, _ = numberPlaceholders(indexedBy.ReplaceAllString(query, ""))
	return strings.NewReplacer("?", "$", "json_each(", "json_array_elements_text(").Replace(query)
}

// IsURL reports whether source is a PostgreSQL URL and not the path of a SQLite file.
func IsURL(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}

// plainURL matches a URL whose only @ is the one after the password. In any other URL, part of the password would
// be parsed as the host, and appear in errors.
var plainURL = regexp.MustCompile(`^\w+://([^@/?]*@)?[^@]*$`)

func postgresDatabase(url string) (database, error) {
	if !plainURL.MatchString(url) {
		return database{}, api.Failure(codeBadDatabaseURL, "the database's URL has a stray @, / or ?").
			WithHint("in a password, write them as %%40, %%2F and %%3F")
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return database{}, api.Failure(codeBadDatabaseURL, "%w", err).WithHint("write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = replyTimeout / 2 // for each host
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	name := "postgres://" + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + config.Database
	return database{name: name, dialect: postgresDialect, readers: 8, shared: true, connect: func(ctx context.Context, writer bool) (driverConn, error) {
		return connectPostgres(ctx, config.Copy(), writer)
	}}, nil
}

type postgresConn struct {
	conn     *pgx.Conn
	lifetime context.Context
	writer   bool
}

// connectPostgres opens a connection that works until lifetime ends.
func connectPostgres(lifetime context.Context, config *pgx.ConnConfig, writer bool) (driverConn, error) {
	settings := config.RuntimeParams
	settings["application_name"] = "andon"
	settings["client_encoding"] = "UTF8"
	// Every query has an index to use. With sequential scans enabled, a plan that was cached while a table was small
	// would ignore that index.
	settings["enable_seqscan"] = "off"
	settings["jit"] = "off"
	if writer {
		settings["idle_session_timeout"] = silenceTimeout.String()
		settings["idle_in_transaction_session_timeout"] = silenceTimeout.String()
	} else {
		settings["idle_session_timeout"] = "0"
		settings["idle_in_transaction_session_timeout"] = "1min"
		settings["plan_cache_mode"] = "force_custom_plan" // tenants differ too much in size for one plan
	}
	conn, err := pgx.ConnectConfig(lifetime, config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code[:2] {
		case "28", "3D", "42", "22": // a wrong login, database name, privilege or setting
			return nil, api.Failure(codeUnusableDatabase, "%w", refusal).
				WithHint("check the URL; the database must exist, on PostgreSQL 14 or later")
		}
	}
	if err != nil {
		return nil, databaseUnavailable(err)
	}
	l := &postgresConn{conn, lifetime, writer}
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		// Without --locale, createdb refuses UTF8 on a server whose default locale has another encoding.
		const hint = "make another database with `createdb --encoding UTF8 --locale C --template template0 NAME`, and name it in the URL"
		return nil, errors.Join(api.Failure(codeUnusableDatabase, "its encoding is %s", encoding).WithHint(hint), l.close())
	}
	return l, nil
}

func (l *postgresConn) send(statements []statement) (failed int, err error) {
	ctx, cancel := context.WithCancel(l.lifetime)
	defer cancel()
	watchdog := time.AfterFunc(replyTimeout, cancel)
	defer watchdog.Stop()
	defer func() { err = l.toProblem(err) }()

	batch := &pgx.Batch{}
	for i, s := range statements {
		if _, err := l.conn.Prepare(ctx, s.sql, s.sql); err != nil { // cached after the first call
			return i, err
		}
		batch.Queue(s.sql, s.args...)
	}
	results := l.conn.SendBatch(ctx, batch)
	for i, s := range statements {
		if err := receive(results, s, watchdog); err != nil {
			_ = results.Close() // It returns the same error.
			if _, unsent := errors.AsType[pgx.ErrPreprocessingBatch](err); unsent {
				return -1, err
			}
			return i, err
		}
	}
	return -1, results.Close()
}

// receive reads one statement's result. The watchdog is paused while the caller handles a row.
func receive(results pgx.BatchResults, s statement, watchdog *time.Timer) error {
	if s.row == nil {
		_, err := results.Exec()
		return err
	}
	rows, err := results.Query()
	if err != nil {
		return err
	}
	defer rows.Close()
	for more := true; more && rows.Next(); {
		watchdog.Stop()
		more, err = s.row(rows)
		watchdog.Reset(replyTimeout)
		if err != nil {
			return err
		}
	}
	rows.Close()
	return rows.Err()
}

func (l *postgresConn) script(sql string) error {
	ctx, cancel := context.WithTimeout(l.lifetime, scriptTimeout)
	defer cancel()
	return l.toProblem(l.conn.PgConn().Exec(ctx, sql).Close())
}

func (l *postgresConn) broken() bool { return l.conn.IsClosed() }

func (l *postgresConn) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if l.writer {
		_, _ = l.conn.Exec(ctx, "SELECT pg_advisory_unlock_all()") // The server would release the lock too, but a moment later.
	}
	_ = l.conn.Close(ctx) // It fails only if the connection has already ended.
	return nil
}

// toProblem turns a driver's error into an api.Problem. A lost connection is always reported with codeDatabaseAway,
// which says that the outcome is unknown, because the commit may have succeeded.
func (l *postgresConn) toProblem(err error) error {
	const diskFull, readOnly = "53100", "25006"
	failure, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		_ = l.close()
		return databaseUnavailable(errors.New("it does not answer"))
	case l.broken():
		return databaseUnavailable(err)
	case refused && failure.Code == diskFull:
		return storageFull(err).WithHint("free some space on the database's disk, and try again")
	case refused && (failure.Code == readOnly || strings.HasPrefix(failure.Code, "57")): // 57: cancelled, or shutting down
		return databaseUnavailable(err)
	}
	return err
}

const codeDatabaseAway = "database_away"

func databaseUnavailable(cause error) *api.Problem {
	return api.Unavailable(codeDatabaseAway, "the database is away: %v", cause).
		WithHint("try again; a change may have been made, so repeat it with the same %s", api.NonceHeader)
}
