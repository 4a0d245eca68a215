package harness

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ParsePID parses a process id, which may have white space around it.
func ParsePID(t *testing.T, text string) int {
	t.Helper()
	return Must(strconv.Atoi(strings.TrimSpace(text)))(t)
}

// IsAlive reports whether a process exists and is not a zombie.
func IsAlive(pid int) bool {
	status, err := (&process.Process{Pid: int32(pid)}).Status()
	return err == nil && !slices.Contains(status, process.Zombie)
}

// ProcessTree returns root, followed by all of its descendants.
func ProcessTree(t *testing.T, root int) []int {
	t.Helper()
	children := map[int][]int{}
	for _, pid := range Must(process.Pids())(t) {
		if parent, err := (&process.Process{Pid: pid}).Ppid(); err == nil {
			children[int(parent)] = append(children[int(parent)], int(pid))
		}
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// ProcessesOf returns the ids of a session's tmux server, which comes first, and of everything below it.
func ProcessesOf(t *testing.T, s *Session) []int {
	t.Helper()
	return ProcessTree(t, ParsePID(t, s.Tmux().Format("#{pid}")))
}

// AssertAllEnded checks that these processes have ended. It kills any that have not, so that a failing test leaves none.
func AssertAllEnded(t *testing.T, pids []int) {
	t.Helper()
	for _, pid := range pids {
		command, _ := (&process.Process{Pid: int32(pid)}).Cmdline()
		if !assert.False(t, IsAlive(pid), "%s still runs", command) {
			assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
}

// AssertNoChildrenOrSockets checks that the core has no child process, and that its data folder has no socket or FIFO.
func AssertNoChildrenOrSockets(t *testing.T, a *Andon) {
	t.Helper()
	a.Await("the core to have no child", func() bool { return len(ProcessTree(t, a.Core().PID())) == 1 })
	require.NoError(t, filepath.WalkDir(a.Data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			assert.Zero(t, entry.Type()&(fs.ModeSocket|fs.ModeNamedPipe), path)
		}
		return err
	}))
}
