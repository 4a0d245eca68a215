package store

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

// The store's format version is the number of migrations that it has had.
// A released migration never changes: add one.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// prepare brings the database to this release's format.
func (s *Store) prepare() error {
	if err := migrate(s.writer, migrationFiles); err != nil {
		return err
	}
	if _, err := s.writer.one(`SELECT value FROM meta WHERE key = 'log_id'`, nil, &s.logID); err != nil {
		return err
	}
	return s.writer.transact((&Tx{View: View{s.writer, s.logID}}).ensureProjections)
}

// migrate runs every missing migration in one transaction, so a kill leaves
// the store wholly in its old format or wholly in the new.
func migrate(c *conn, files fs.FS) error {
	migrations, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	if _, err := c.one("PRAGMA user_version", nil, &version); err != nil {
		return err
	}
	if version > len(migrations) {
		return fmt.Errorf("it has format %d, and this andon reads up to format %d\nupgrade andon; the store is untouched",
			version, len(migrations))
	}
	if err := c.exec("PRAGMA journal_mode = WAL"); err != nil || version == len(migrations) {
		return err
	}
	return c.transact(func() error {
		for _, name := range migrations[version:] {
			script, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			if err := c.exec(strings.ReplaceAll(string(script), " JSON", " TEXT")); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return c.exec(fmt.Sprintf("PRAGMA user_version = %d", len(migrations)))
	})
}
