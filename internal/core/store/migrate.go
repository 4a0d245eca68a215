package store

import (
	"cmp"
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// The store's format version is the number of migrations that were applied to it. Never change a released
// migration; add a new one. NAME.sql runs on both databases, followed by NAME.sql.sqlite or NAME.sql.postgres if
// that file exists.
//
//go:embed migrations
var migrationFiles embed.FS

const logIDLength = 12

// prepare migrates the database to this release's format, and loads what the writer needs. It runs in one
// transaction, so a kill leaves the store either entirely in the old format or entirely in the new.
func (s *Store) prepare(tx *Tx) (err error) {
	if err := tx.migrate(migrationFiles); err != nil {
		return err
	}
	if target, err := tx.meta("moved_to"); err != nil {
		return err
	} else if target != "" {
		return api.Failure(codeStoreMoved, "it was moved to %s", target).WithHint("pass that database's URL as --database")
	}
	s.logID, err = tx.meta("log_id")
	if err == nil && s.logID == "" {
		s.logID = strings.ToLower(rand.Text()[:logIDLength])
		err = tx.setMeta("log_id", s.logID)
	}
	if err == nil && s.database.shared {
		err = tx.setMeta("term", s.lead.term)
	}
	if err == nil {
		_, err = tx.conn.one(`SELECT coalesce(max(id), 0) FROM tasks`, nil, &s.cache.lastTask)
	}
	if err != nil {
		return err
	}
	// A holder, the process that runs a session's programs, ignores a task unless its id is higher than the last id
	// that the holder saw. So ids must increase even after a backup is restored.
	s.cache.lastTask = max(s.cache.lastTask, time.Now().UnixMicro())
	return tx.projector().rebuildIfStale()
}

func (tx *Tx) migrate(files fs.FS) error {
	migrations, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return err
	}
	version, err := tx.format()
	switch {
	case err != nil || version == len(migrations):
		return err
	case version > len(migrations):
		return api.Failure(codeStoreTooNew, "it has format %d, and this andon reads up to format %d", version, len(migrations)).
			WithHint("upgrade andon; the store is untouched")
	}
	for _, name := range migrations[version:] {
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		dialectScript, _ := fs.ReadFile(files, name+"."+tx.conn.dialect.name) // Most migrations have no such file.
		if err := tx.conn.script(string(script) + string(dialectScript)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return tx.setMeta("format", strconv.Itoa(len(migrations)))
}

var errForeignTables = api.Failure(codeUnusableDatabase, "it has tables that are not Andon's").WithHint("give Andon a database of its own")

// format returns the store's format version, or zero for an empty database.
func (v View) format() (int, error) {
	present, err := readColumn[string](v.conn, v.conn.dialect.tables)
	switch {
	case err != nil || len(present) == 0:
		return 0, err
	case !slices.Contains(present, "meta") || !slices.Contains(present, "events"):
		return 0, errForeignTables
	}
	text, err := v.meta("format")
	if err != nil || text == "" {
		return 0, cmp.Or[error](err, errForeignTables)
	}
	return strconv.Atoi(text)
}

// meta reads a value that describes the store itself. It returns "" if the key is not set.
func (v View) meta(key string) (value string, err error) {
	_, err = v.conn.one(`SELECT value FROM meta WHERE key = ?`, []any{key}, &value)
	return value, err
}

func (tx *Tx) setMeta(key, value string) error {
	return tx.conn.exec(`INSERT INTO meta VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value`, key, value)
}

func (tx *Tx) dropMeta(key string) error { return tx.conn.exec(`DELETE FROM meta WHERE key = ?`, key) }
