package store

import (
	"cmp"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The store's format version is the number of migrations that it has had.
// A released migration never changes: add one. NAME.sql runs on both databases,
// and then NAME.sql.sqlite or NAME.sql.postgres, if there is one.
//
//go:embed migrations
var migrationFiles embed.FS

const logIDLength = 12

// prepare brings the database to this release's format. It is one transaction,
// so a kill leaves the store wholly in its old format or wholly in the new.
func (s *Store) prepare(tx *Tx) (err error) {
	if err := tx.migrate(migrationFiles); err != nil {
		return err
	}
	if target, err := tx.meta("moved_to"); err != nil {
		return err
	} else if target != "" {
		return fmt.Errorf("it was moved to %s\npass that database's URL as --database", target)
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
		_, err = tx.conn.one(`SELECT coalesce(max(id), 0) FROM tasks`, nil, &s.ledger.lastTask)
	}
	if err != nil {
		return err
	}
	// A holder ignores a task whose id it has passed, so ids must rise even across a restore.
	s.ledger.lastTask = max(s.ledger.lastTask, time.Now().UnixMicro())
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
		return fmt.Errorf("it has format %d, and this andon reads up to format %d\nupgrade andon; the store is untouched",
			version, len(migrations))
	}
	for _, name := range migrations[version:] {
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		particular, _ := fs.ReadFile(files, name+"."+tx.conn.dialect.name) // Most have none.
		if err := tx.conn.script(string(script) + string(particular)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return tx.setMeta("format", strconv.Itoa(len(migrations)))
}

var errForeignTables = errors.New("it has tables that are not Andon's\ngive Andon a database of its own")

// format is zero for an empty database.
func (v View) format() (int, error) {
	present, err := column[string](v.conn, v.conn.dialect.tables)
	switch {
	case err != nil || len(present) == 0:
		return 0, err
	case !slices.Contains(present, "meta") || !slices.Contains(present, "events"):
		return 0, errForeignTables
	}
	text, err := v.meta("format")
	if err != nil || text == "" {
		return 0, cmp.Or(err, errForeignTables)
	}
	return strconv.Atoi(text)
}

// meta reads a fact about the store itself. It is empty if there is none.
func (v View) meta(key string) (value string, err error) {
	_, err = v.conn.one(`SELECT value FROM meta WHERE key = ?`, []any{key}, &value)
	return value, err
}

func (tx *Tx) setMeta(key, value string) error {
	return tx.conn.exec(`INSERT INTO meta VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value`, key, value)
}

func (tx *Tx) dropMeta(key string) error { return tx.conn.exec(`DELETE FROM meta WHERE key = ?`, key) }
