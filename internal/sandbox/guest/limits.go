package guest

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// readFirst returns the contents of the first of these files that can be read.
func readFirst(paths ...string) string {
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			return strings.TrimSpace(string(text))
		}
	}
	return ""
}

// memoryKills returns the kernel's count of out-of-memory kills. It uses the container's
// count under cgroup v2 or v1, or else the count for the whole machine.
func memoryKills() string {
	_, rest, _ := strings.Cut(readFirst("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control", "/proc/vmstat"), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	return count
}

// watchKills returns a function that explains which limit, if any, has killed a process since this call.
func (g *guest) watchKills() (why func() string) {
	memory := memoryKills()
	limitKills := g.limitKills.Load()
	return func() string {
		switch {
		case memoryKills() != memory:
			return "it was killed because the sandbox ran out of memory\nraise memory_mib in the runtime's config"
		case g.limitKills.Load() != limitKills:
			return "it was killed because the sandbox had too many processes\nraise processes in the runtime's config"
		}
		return ""
	}
}

func readPIDsFile(name string) (int, error) {
	return strconv.Atoi(readFirst("/sys/fs/cgroup/"+name, "/sys/fs/cgroup/pids/"+name))
}

// limitProcesses enforces the process limit where the engine does not, as in a pod. It kills every program once
// the limit is exceeded. RLIMIT_NPROC would not work: it exempts root, and counts a user's processes in all pods
// of a node.
func (g *guest) limitProcesses(limit int) {
	if enforced, err := readPIDsFile("pids.max"); limit == 0 || os.Getpid() != 1 || err == nil && enforced <= limit {
		return
	}
	for count, err := readPIDsFile("pids.current"); err == nil; count, err = readPIDsFile("pids.current") {
		if count > limit {
			g.limitKills.Add(1)
			_ = syscall.Kill(-1, syscall.SIGKILL) // This kills every other process in the PID namespace.
		}
		time.Sleep(500 * time.Millisecond)
	}
}
