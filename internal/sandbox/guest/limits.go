package guest

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// readFirst reads the first of these files that is there.
func readFirst(paths ...string) string {
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			return strings.TrimSpace(string(text))
		}
	}
	return ""
}

// memoryKills changes whenever the kernel kills for memory: in this container, by
// either kind of cgroup, or else in this machine.
func memoryKills() string {
	_, rest, _ := strings.Cut(readFirst("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control", "/proc/vmstat"), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	return count
}

// watchKills gives a way to ask which limit, if any, has killed a process since now.
func (g *guest) watchKills() (why func() string) {
	memory, culls := memoryKills(), g.culls.Load()
	return func() string {
		switch {
		case memoryKills() != memory:
			return "it was killed because the sandbox ran out of memory\nraise memory_mib in the runtime's config"
		case g.culls.Load() != culls:
			return "it was killed because the sandbox had too many processes\nraise processes in the runtime's config"
		}
		return ""
	}
}

func countOf(name string) (int, error) {
	return strconv.Atoi(readFirst("/sys/fs/cgroup/"+name, "/sys/fs/cgroup/pids/"+name))
}

// limitProcesses keeps a limit that the engine does not, as in a pod, by killing every program once it is passed.
// RLIMIT_NPROC would not do: it spares root, and counts a user's processes in all of a node's pods.
func (g *guest) limitProcesses(limit int) {
	if enforced, err := countOf("pids.max"); limit == 0 || os.Getpid() != 1 || err == nil && enforced <= limit {
		return
	}
	for count, err := countOf("pids.current"); err == nil; count, err = countOf("pids.current") {
		if count > limit {
			g.culls.Add(1)
			_ = syscall.Kill(-1, syscall.SIGKILL) // That is all in our PID namespace but us.
		}
		time.Sleep(500 * time.Millisecond)
	}
}
