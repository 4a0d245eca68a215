//go:build heavy

package worktrees

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestWritesThatDoNotFitChangeNothingAndWorkOnceThereIsSpace(t *testing.T) {
	a := harness.Install(t)
	worktrees := a.Data + "/worktrees"
	require.NoError(t, os.MkdirAll(worktrees, 0o700))
	require.NoError(t, unix.Mount("tmpfs", worktrees, "tmpfs", 0, "size=1m"), "this test needs root")
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(worktrees, unix.MNT_DETACH)) })
	a.Restart()
	s := a.Shell()
	large := strings.Repeat("large\n", 50_000)
	a.WriteFile(s.Path("README.md"), large)
	first := strings.TrimSpace(a.MustRun("checkpoint", s.ID))
	a.WriteFile(s.Path("README.md"), "small\n")
	a.WriteFile(worktrees+"/filler", strings.Repeat(".", 900<<10))
	files := harness.FilesOf(t, s)

	rewind := a.Run("rewind", s.ID, first)
	assert.NotZero(t, rewind.Code)
	assert.Contains(t, rewind.Stderr, "free some disk space")
	for _, name := range []string{"README.md", "new/folder/file"} {
		assert.True(t, api.HasCode(a.Client.WriteFile(a.Context(), s.ID, name, []byte(large)), "disk_full"), name)
	}
	assert.Equal(t, files, harness.FilesOf(t, s))
	assert.NoDirExists(t, s.Path("new"))

	require.NoError(t, os.Remove(worktrees+"/filler"))
	a.MustRun("rewind", s.ID, first)
	assert.Len(t, a.ReadFile(s.Path("README.md")), len(large))
	assert.Len(t, harness.FilesOf(t, s), 1)
}
