package store

import (
	"io/fs"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// laterRelease returns this release's migrations, followed by scripts.
func laterRelease(t *testing.T, scripts ...string) fs.FS {
	t.Helper()
	names, err := fs.Glob(migrationFiles, "migrations/*")
	require.NoError(t, err)
	files := fstest.MapFS{}
	for _, name := range names {
		script, err := migrationFiles.ReadFile(name)
		require.NoError(t, err)
		files[name] = &fstest.MapFile{Data: script}
	}
	for i, script := range scripts {
		files["migrations/later_"+string(rune('a'+i))+".sql"] = &fstest.MapFile{Data: []byte(script)}
	}
	return files
}

func (f *fixture) migrate(files fs.FS) error {
	return f.Update(f.context(), func(tx *Tx) error { return tx.migrate(files) })
}

func TestAFailingMigrationLeavesTheOldFormatWhole(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.record("a", api.SessionCreated{})
		version := read(f, View.format)
		const sound = `ALTER TABLE events ADD COLUMN note TEXT` // It fails the second time.

		err := f.migrate(laterRelease(t, sound, `DROP TABLE nonces; INSERT INTO nowhere VALUES (1)`))
		require.ErrorContains(t, err, "nowhere")
		f.reopen()
		assert.Equal(t, version, read(f, View.format))
		assert.NoError(t, f.exec(`DELETE FROM nonces`))

		for range 2 {
			require.NoError(t, f.migrate(laterRelease(t, sound)))
		}
		assert.Equal(t, version+1, read(f, View.format))
		assert.Len(t, f.events(api.EventQuery{}).Events, 1)
	})
}

func TestAStoreFromALaterReleaseIsRefusedUntouched(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		require.NoError(t, f.migrate(laterRelease(t, `DROP TABLE sessions`)))
		f.close()
		before, _ := os.ReadFile(f.source) // This reads nothing for a URL.

		_, err := Open(t.Context(), f.source)
		assert.ErrorContains(t, err, "upgrade andon")
		assert.NotErrorIs(t, err, ErrStandby)
		after, _ := os.ReadFile(f.source)
		assert.Equal(t, before, after)
	})
}

func TestAnotherProgramsDatabaseIsLeftAlone(t *testing.T) {
	for name, place := range databases {
		source := place(t)
		require.NoError(t, withExclusiveTx(t.Context(), source, func(_ *Store, tx *Tx) error { return tx.conn.script(`CREATE TABLE sessions (id TEXT)`) }))
		_, err := Open(t.Context(), source)
		assert.ErrorIs(t, err, errForeignTables, name)
	}
}
