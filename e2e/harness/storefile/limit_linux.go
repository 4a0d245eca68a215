package storefile

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/e2e/harness"
)

// LimitSize stands in for a full disk, and needs no root. It stops the core from growing any file
// beyond the present size of the write-ahead log plus room bytes. Call free to lift the limit.
func LimitSize(t *testing.T, a *harness.Andon, room int64) (free func()) {
	t.Helper()
	var old unix.Rlimit
	require.NoError(t, unix.Prlimit(a.Core().PID(), unix.RLIMIT_FSIZE, nil, &old))
	limit := unix.Rlimit{Cur: uint64(harness.Must(os.Stat(Path(a)+"-wal"))(t).Size() + room), Max: old.Max}
	require.NoError(t, unix.Prlimit(a.Core().PID(), unix.RLIMIT_FSIZE, &limit, nil))
	return func() { require.NoError(t, unix.Prlimit(a.Core().PID(), unix.RLIMIT_FSIZE, &old, nil)) }
}
