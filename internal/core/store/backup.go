package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// Envs holds the environment variables of sessions, by session id.
type Envs map[string]map[string]string

// Backup writes a consistent copy of the whole store, with every tenant, to a new SQLite file. readEnvs returns
// the environment variables that are kept outside the store.
func (s *Store) Backup(ctx context.Context, path string, readEnvs func() (Envs, error)) error {
	_, err := Read(WithTenant(ctx, ""), s, func(from View) (any, error) {
		return nil, withExclusiveTx(ctx, path, func(_ *Store, to *Tx) error {
			if err := copyStore(ctx, to, from); err != nil {
				return err
			}
			// The backup has no log id, so a restored log always gets a new id, and refuses the cursors of the old
			// log.
			return errors.Join(to.Envs().saveAll(readEnvs), to.dropMeta("log_id"))
		})
	})
	return err
}

// Move copies a SQLite store to an empty database. It marks the file as moved, so that it can't be opened again:
// two logs with the same id would misread each other's cursors.
func Move(ctx context.Context, path, url string, readEnvs func() (Envs, error)) error {
	return withExclusiveTx(ctx, path, func(source *Store, from *Tx) error {
		if err := source.prepare(from); err != nil {
			return err
		}
		return withExclusiveTx(ctx, url, func(target *Store, to *Tx) error {
			if err := from.setMeta("moved_to", target.database.name); err != nil {
				return err
			}
			// An earlier move may have been killed after it committed the copy, but before it marked the file.
			if done, err := isCopyOf(to.View, from.View); err != nil || done {
				return err
			}
			if err := copyStore(ctx, to, from.View); err != nil {
				return err
			}
			if err := to.Envs().saveAll(readEnvs); err != nil {
				return err
			}
			return target.prepare(to)
		})
	})
}

// RestoreOptions names a backup, and says what to restore from it.
type RestoreOptions struct {
	Backup string
	// KeepTokens restores the backup's tokens. That includes any that were revoked after the backup was made.
	KeepTokens bool
}

// Restore fills an empty store from a backup. source is that store's file or URL. Restore works on a copy of the
// backup, which it writes at the path scratch. A SQLite store does not hold environment variables, so Restore passes
// them to saveEnvs.
func Restore(ctx context.Context, r RestoreOptions, scratch, source string, saveEnvs func(Envs) error) error {
	defer removeFile(scratch)
	if err := copyFile(r.Backup, scratch); err != nil {
		return fmt.Errorf("can't read the backup: %w", err)
	}
	var opened bool
	err := withExclusiveTx(ctx, scratch, func(_ *Store, from *Tx) error {
		if err := checkBackup(from.View); err != nil {
			return err
		}
		opened = true
		if err := errors.Join(from.migrate(migrationFiles), from.dropMeta("log_id")); err != nil {
			return err
		}
		if !r.KeepTokens {
			if err := from.Tokens().dropUnrevoked(); err != nil {
				return err
			}
		}
		return withExclusiveTx(ctx, source, func(target *Store, to *Tx) (err error) {
			var envs Envs
			if !target.Shared() {
				envs, err = from.Envs().takeAll()
				if err != nil {
					return err
				}
			}
			if err := copyStore(ctx, to, from.View); err != nil {
				return err
			}
			if err := target.prepare(to); err != nil {
				return err
			}
			return saveEnvs(envs)
		})
	})
	if err != nil && !opened {
		return fmt.Errorf("%s is not a whole backup: %w", r.Backup, err)
	}
	return err
}

// removeFile deletes a closed SQLite file and its side files, if they exist.
func removeFile(path string) {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		_ = os.Remove(path + suffix)
	}
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	removeFile(to)
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// checkBackup returns an error unless v is an undamaged store.
func checkBackup(v View) error {
	if format, err := v.format(); err != nil || format == 0 {
		return errors.New("it holds no store")
	}
	var verdict string
	if _, err := v.conn.one(`PRAGMA quick_check(1)`, nil, &verdict); err != nil || verdict == "ok" {
		return err
	}
	return errors.New(verdict)
}

// withExclusiveTx opens a store, runs fn in one transaction, and closes the store again.
func withExclusiveTx(ctx context.Context, source string, fn func(*Store, *Tx) error) error {
	s, err := connect(ctx, source)
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, s.cancel)
	defer stop()
	return errors.Join(s.transact(func(tx *Tx) error { return fn(s, tx) }), s.release())
}

// isCopyOf reports whether v has the same log id as original, and also has original's last event.
func isCopyOf(v, original View) (bool, error) {
	if format, err := v.format(); err != nil || format == 0 {
		return false, err
	}
	head, err := original.head()
	if err != nil {
		return false, err
	}
	var id string
	if _, err := original.conn.one(`SELECT id FROM events WHERE seq = ?`, []any{head}, &id); err != nil {
		return false, err
	}
	ours, err := v.meta("log_id")
	if err != nil {
		return false, err
	}
	if theirs, err := original.meta("log_id"); err != nil || ours != theirs {
		return false, err
	}
	return v.conn.one(`SELECT 1 FROM events WHERE seq = ? AND id = ?`, []any{head, id}, new(int))
}

// copyStore copies into tx every table that can't be rebuilt from the log. The target must have no events.
func copyStore(ctx context.Context, tx *Tx, from View) error {
	if err := tx.migrate(migrationFiles); err != nil {
		return err
	}
	if head, err := tx.head(); err != nil {
		return err
	} else if head > 0 {
		return api.Failure(codeTargetNotEmpty, "the target is not empty: it has an event log").WithHint("name an empty one; nothing was changed")
	}
	described := from
	if from.conn.dialect != sqliteDialect {
		described = tx.View
	}
	shapes, err := tableShapes(described)
	if err == nil {
		err = tx.conn.startStreaming()
	}
	for _, shape := range shapes {
		if err == nil {
			err = copyTable(ctx, tx, from, shape)
		}
	}
	return errors.Join(err, tx.dropMeta("projection_version"), tx.dropMeta("term"), tx.dropMeta("moved_to"))
}

// tableShape is a table's name and, for each column, an expression that selects it as a plain value.
type tableShape struct {
	table   string
	columns []string
}

// tableShapes describes the tables to copy. v must be a SQLite store. In every copy, the source or the target is
// SQLite.
func tableShapes(v View) (shapes []tableShape, err error) {
	err = v.conn.each(`
		SELECT t.name, iif(c.type = 'TEXT', format('CAST("%w" AS TEXT)', c.name), format('"%w"', c.name))
		FROM sqlite_schema t JOIN pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT GLOB 'search*' AND t.name NOT GLOB 'sqlite_*' ORDER BY t.name, c.cid`,
		nil, func(row scanner) (bool, error) {
			var table, selected string
			err := row.Scan(&table, &selected)
			if len(shapes) == 0 || shapes[len(shapes)-1].table != table {
				shapes = append(shapes, tableShape{table: table})
			}
			last := &shapes[len(shapes)-1]
			last.columns = append(last.columns, selected)
			return true, err
		})
	return slices.DeleteFunc(shapes, func(s tableShape) bool { return slices.Contains(projectionNames(), s.table) }), err
}

func copyTable(ctx context.Context, tx *Tx, from View, s tableShape) error {
	if s.table != "events" {
		if err := tx.conn.exec(`DELETE FROM ` + s.table); err != nil {
			return err
		}
	}
	insert := `INSERT INTO ` + s.table + ` VALUES (?` + strings.Repeat(", ?", len(s.columns)-1) + `)`
	values := make([]any, len(s.columns))
	into := make([]any, len(s.columns))
	for i := range values {
		into[i] = &values[i]
	}
	return from.conn.each(`SELECT `+strings.Join(s.columns, ", ")+` FROM `+s.table, nil, func(row scanner) (bool, error) {
		if err := errors.Join(ctx.Err(), row.Scan(into...)); err != nil {
			return false, err
		}
		return true, tx.conn.exec(insert, values...)
	})
}
