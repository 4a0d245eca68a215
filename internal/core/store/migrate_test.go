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

// laterRelease has this release's migrations, and then these.
func laterRelease(t *testing.T, scripts ...string) fs.FS {
	t.Helper()
	names, err := fs.Glob(migrationFiles, "migrations/*.sql")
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

func (f *fixture) format() (schema string, version int) {
	_, err := f.writer.one(`SELECT group_concat(sql), (SELECT * FROM pragma_user_version) FROM sqlite_schema`, nil, &schema, &version)
	require.NoError(f.t, err)
	return schema, version
}

func TestAFailingMigrationLeavesTheOldFormatWhole(t *testing.T) {
	f := newFixture(t)
	f.record("a", api.SessionCreated{})
	schema, version := f.format()
	const sound = `ALTER TABLE events ADD COLUMN note TEXT`

	err := migrate(f.writer, laterRelease(t, sound, `DROP TABLE tokens; INSERT INTO nowhere VALUES (1)`))
	require.ErrorContains(t, err, "later_b.sql")
	f.reopen()
	schemaAfter, versionAfter := f.format()
	assert.Equal(t, schema, schemaAfter)
	assert.Equal(t, version, versionAfter)

	for range 2 {
		require.NoError(t, migrate(f.writer, laterRelease(t, sound)))
	}
	schemaAfter, versionAfter = f.format()
	assert.Contains(t, schemaAfter, "note TEXT")
	assert.Equal(t, version+1, versionAfter)
	assert.Len(t, f.events(api.EventQuery{}).Events, 1)
}

func TestAStoreFromALaterReleaseIsRefusedUntouched(t *testing.T) {
	f := &fixture{t: t, path: t.TempDir() + "/andon.db"}
	f.open()
	require.NoError(t, migrate(f.writer, laterRelease(t, `DROP TABLE sessions`)))
	require.NoError(t, f.Close())
	before, err := os.ReadFile(f.path)
	require.NoError(t, err)

	_, err = Open(t.Context(), f.path)
	assert.ErrorContains(t, err, "upgrade andon")
	after, err := os.ReadFile(f.path)
	require.NoError(t, err)
	assert.Equal(t, before, after)
}
