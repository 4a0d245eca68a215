package soak_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	gops "github.com/shirou/gopsutil/v4/process"

	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/lib/process"
	"github.com/andon/andon/internal/lib/retry"
)

func processOf(pid int) *gops.Process { return &gops.Process{Pid: int32(pid)} }

// killHolder kills the holder of the session that has this folder.
func killHolder(folder string) error {
	for _, pid := range process.Marked(folder) {
		// Until it has run its program, a child of the holder has the holder's arguments.
		if parent, err := processOf(pid).Ppid(); err == nil && isHolder(pid) && !isHolder(int(parent)) {
			return syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	return errors.New("the session has no holder")
}

func isHolder(pid int) bool {
	argv, _ := processOf(pid).CmdlineSlice()
	return len(argv) == 2 && argv[1] == holder.Argument
}

// killGitIn waits, and then kills the first git process that it finds running in one of the folders.
// It returns false if ctx ends first.
func killGitIn(ctx context.Context, wait time.Duration, folders ...string) (killed bool) {
	for retry.Sleep(ctx, wait) {
		wait = 10 * time.Millisecond
		pids, _ := gops.Pids()
		for _, pid := range slices.Backward(pids) { // A git process is short-lived, so it is most likely among the newest.
			p := processOf(int(pid))
			if dir, _ := p.Cwd(); within(dir, folders...) {
				if name, _ := p.Name(); name == "git" && p.Kill() == nil {
					return true
				}
			}
		}
	}
	return false
}

// leftoverProcesses returns the command line of each of the installation's processes, except the core and the remote worker.
func (r *installation) leftoverProcesses() (commands []string) {
	spared := []int{r.core().PID(), r.worker().PID()}
	pids, _ := gops.Pids()
	for _, pid := range pids {
		p := processOf(int(pid))
		parent, _ := p.Ppid() // A child that was never reaped has no environment.
		environment, _ := p.Environ()
		if !slices.Contains(spared, int(pid)) && (slices.Contains(spared, int(parent)) || slices.Contains(environment, "HOME="+r.Home)) {
			command, _ := p.Cmdline()
			commands = append(commands, command)
		}
	}
	return commands
}

func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}
