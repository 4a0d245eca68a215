//go:build heavy

package hints

import (
	"crypto/rand"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/internal/pgtest"
)

// Only the tables are on the disk that fills. PostgreSQL shuts down when its write-ahead log has no space.
func TestAChangeSucceedsOnceSpaceIsFreedOnTheDatabasesDisk(t *testing.T) {
	a := installWithoutWorker(t)
	dir := harness.Must(os.MkdirTemp("/tmp", "andon-tablespace"))(t) //nolint:usetesting // The server's user can't enter t.TempDir.
	t.Cleanup(func() { assert.NoError(t, os.Remove(dir)) })
	disk := harness.MountFillable(a, dir, 32)
	server := harness.Must(pgtest.Start(pgtest.Options{}))(t)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	first := harness.Must(server.NewDatabase(t.Context()))(t)
	admin := connectAsAdmin(t, first)
	var serverDir string
	require.NoError(t, admin.QueryRow(t.Context(), "SHOW data_directory").Scan(&serverDir))
	owner := harness.Must(os.Stat(serverDir))(t).Sys().(*syscall.Stat_t)
	require.NoError(t, os.Chown(dir, int(owner.Uid), int(owner.Gid)))
	name, database := siblingDatabase(t, first, "small")
	harness.Must(admin.Exec(t.Context(), "CREATE TABLESPACE small LOCATION '"+dir+"'"))(t)
	harness.Must(admin.Exec(t.Context(), "CREATE DATABASE "+name+" TEMPLATE template0 TABLESPACE small"))(t)
	a.Restart("--database", database)
	s := a.Create(api.NewSession{})
	require.NoError(t, disk.Fill())

	var sent []string
	var refusal error
	a.Await("the tables to need more space", func() bool {
		sent = append(sent, rand.Text())
		refusal = harness.ErrorOf(a.Client.SendMessage(a.Context(), s.ID, sent[len(sent)-1]))
		return refusal != nil
	})
	require.ErrorContains(t, refusal, "free some space on the database's disk, and try again")
	require.NoError(t, disk.Free())
	harness.Must(a.Client.SendMessage(a.Context(), s.ID, sent[len(sent)-1]))(t)

	assert.Equal(t, sent, s.MessageTexts())
}
