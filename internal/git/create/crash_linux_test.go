package create_test

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/git/gittest"
)

func TestGitDoesNotOutliveAKilledWorker(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `echo 'src/* filter=slow' >.git/info/attributes
		git config filter.slow.smudge "echo \$\$ >$TOP/pid; mv $TOP/pid $TOP/filter; exec sleep 600"`)
	worker := f.WorkerCommand("create", f.Plan(""))
	require.NoError(t, worker.Start())
	f.Await("filter")
	filter, err := strconv.Atoi(f.Sh(f.Dir, "cat filter"))
	require.NoError(t, err)
	defer func() { _ = syscall.Kill(filter, syscall.SIGKILL) }()
	lock := filepath.Join(f.Repo, ".git/worktrees/s01/index.lock")
	require.FileExists(t, lock)

	require.NoError(t, worker.Process.Kill())
	require.Error(t, worker.Wait())

	assert.Eventually(t, func() bool {
		_, err := os.Stat(lock)
		return os.IsNotExist(err)
	}, time.Minute, 5*time.Millisecond, "git gives up its lock as it ends")
}
