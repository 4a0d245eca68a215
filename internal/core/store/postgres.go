package store

import (
	"context"
	"errors"
	"fmt"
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
	// patience is how long the database may send nothing, when it owes an answer.
	patience       = 8 * time.Second
	scriptPatience = 10 * time.Minute
)

var postgresDialect = &dialect{
	name:       "postgres",
	beginWrite: "BEGIN ISOLATION LEVEL READ COMMITTED",
	beginRead:  "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
	schema: strings.NewReplacer(" INTEGER", " BIGINT", " BLOB", " BYTEA", " TEXT", ` TEXT COLLATE "C"`,
		" STRICT", "", ", WITHOUT ROWID", ""),
	query:        respellForPostgres,
	isTenant:     "%s = %s",
	tables:       `SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()`,
	searchSchema: ginSchema,
	index:        indexInGIN,
	find:         findInGIN,
}

var indexedBy = regexp.MustCompile(`INDEXED BY \w+`)

func respellForPostgres(query string) string {
	query, _ = numberPlaceholders(indexedBy.ReplaceAllString(query, ""))
	return strings.NewReplacer("?", "$", "json_each(", "json_array_elements_text(").Replace(query)
}

// IsURL tells a PostgreSQL database from a SQLite file.
func IsURL(source string) bool {
	return strings.HasPrefix(source, "postgres://") || strings.HasPrefix(source, "postgresql://")
}

// plainURL has no @ but the one after the password. In any other, part of the
// password would be taken for a host, and shown in errors.
var plainURL = regexp.MustCompile(`^\w+://([^@/?]*@)?[^@]*$`)

func postgresDatabase(url string) (database, error) {
	if !plainURL.MatchString(url) {
		return database{}, errors.New("the database's URL has a stray @, / or ?\nin a password, write them as %40, %2F and %3F")
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return database{}, fmt.Errorf("%w\nwrite it as postgres://USER:PASSWORD@HOST:PORT/DATABASE", err)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = patience / 2 // for each host
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	name := "postgres://" + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))) + "/" + config.Database
	return database{name: name, dialect: postgresDialect, readers: 8, shared: true, connect: func(ctx context.Context, writer bool) (link, error) {
		return connectPostgres(ctx, config.Copy(), writer)
	}}, nil
}

type postgresLink struct {
	conn   *pgx.Conn
	life   context.Context
	writer bool
}

// connectPostgres gives a link that works until life ends.
func connectPostgres(life context.Context, config *pgx.ConnConfig, writer bool) (link, error) {
	settings := config.RuntimeParams
	settings["application_name"], settings["client_encoding"] = "andon", "UTF8"
	// Every query here has an index. A plan made while a table was small must still use it.
	settings["enable_seqscan"], settings["jit"] = "off", "off"
	if writer {
		settings["idle_session_timeout"], settings["idle_in_transaction_session_timeout"] = silence.String(), silence.String()
	} else {
		settings["idle_session_timeout"], settings["idle_in_transaction_session_timeout"] = "0", "1min"
		settings["plan_cache_mode"] = "force_custom_plan" // tenants differ too much in size for one plan
	}
	conn, err := pgx.ConnectConfig(life, config)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code[:2] {
		case "28", "3D", "42", "22": // the login, the database's name, a right or a setting
			return nil, fmt.Errorf("%w\ncheck the URL; the database must exist, on PostgreSQL 14 or later", refusal)
		}
	}
	if err != nil {
		return nil, databaseAway(err)
	}
	l := &postgresLink{conn, life, writer}
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		// Without --locale, createdb refuses UTF8 on a server whose default locale has another encoding.
		const hint = "make another database with `createdb --encoding UTF8 --locale C --template template0 NAME`, and name it in the URL"
		return nil, errors.Join(fmt.Errorf("its encoding is %s\n%s", encoding, hint), l.close())
	}
	return l, nil
}

func (l *postgresLink) send(statements []statement) (failed int, err error) {
	ctx, cancel := context.WithCancel(l.life)
	defer cancel()
	watchdog := time.AfterFunc(patience, cancel)
	defer watchdog.Stop()
	defer func() { err = l.explain(err) }()

	batch := &pgx.Batch{}
	for i, s := range statements {
		if _, err := l.conn.Prepare(ctx, s.sql, s.sql); err != nil { // which costs nothing the second time
			return i, err
		}
		batch.Queue(s.sql, s.args...)
	}
	results := l.conn.SendBatch(ctx, batch)
	for i, s := range statements {
		if err := receive(results, s, watchdog); err != nil {
			_ = results.Close() // It repeats err.
			if _, unsent := errors.AsType[pgx.ErrPreprocessingBatch](err); unsent {
				return -1, err
			}
			return i, err
		}
	}
	return -1, results.Close()
}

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
	for more := true; more && rows.Next(); watchdog.Reset(patience) {
		watchdog.Stop()
		more, err = s.row(rows)
		if err != nil {
			watchdog.Reset(patience)
			return err
		}
	}
	rows.Close()
	return rows.Err()
}

func (l *postgresLink) script(sql string) error {
	ctx, cancel := context.WithTimeout(l.life, scriptPatience)
	defer cancel()
	return l.explain(l.conn.PgConn().Exec(ctx, sql).Close())
}

func (l *postgresLink) broken() bool { return l.conn.IsClosed() }

func (l *postgresLink) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if l.writer {
		_, _ = l.conn.Exec(ctx, "SELECT pg_advisory_unlock_all()") // The server would too, but a moment later.
	}
	_ = l.conn.Close(ctx) // It fails only on a link that has ended already.
	return nil
}

// explain never lets a lost connection pass for a refusal: the commit may have been made.
func (l *postgresLink) explain(err error) error {
	const diskFull, readOnly = "53100", "25006"
	failure, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		_ = l.close()
		return databaseAway(errors.New("it does not answer"))
	case l.broken():
		return databaseAway(err)
	case refused && failure.Code == diskFull:
		return storageFull(err).WithHint("free some space on the database's disk, and try again")
	case refused && (failure.Code == readOnly || strings.HasPrefix(failure.Code, "57")): // 57: cancelled, or shutting down
		return databaseAway(err)
	}
	return err
}

const codeDatabaseAway = "database_away"

func databaseAway(cause error) *api.Problem {
	return api.Unavailable(codeDatabaseAway, "the database is away: %v", cause).
		WithHint("try again; a change may have been made, so repeat it with the same %s", api.NonceHeader)
}
