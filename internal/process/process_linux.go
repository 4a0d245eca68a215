package process

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// AdoptOrphans makes this process the parent of its orphaned descendants, so
// that not even a daemon gets out from under it.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func pids() (all []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, pid)
		}
	}
	return all
}

func parentOf(pid int) (_ int, alive bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // It may have gone by now.
	// The state and the parent follow the name, which is in brackets and can hold anything.
	fields := bytes.SplitN(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" "), 4)
	if len(fields) < 4 || string(fields[1]) == "Z" {
		return 0, false
	}
	parent, err := strconv.Atoi(string(fields[2]))
	return parent, err == nil
}

// environmentOf gives nothing for a process that has died.
func environmentOf(pid int) []byte {
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // Another user's is not ours.
	return environment
}
