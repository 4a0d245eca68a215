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

// list gives the living processes. Those that end while it reads are left out.
func list() []entry {
	names, _ := os.ReadDir("/proc")
	var entries []entry
	for _, name := range names {
		pid, err := strconv.Atoi(name.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + name.Name() + "/stat")
		// The state and the parent follow the name, which is in brackets and can hold anything.
		fields := bytes.SplitN(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" "), 4)
		if len(fields) < 4 || string(fields[1]) == "Z" {
			continue
		}
		if parent, err := strconv.Atoi(string(fields[2])); err == nil {
			entries = append(entries, entry{pid, parent})
		}
	}
	return entries
}

func environmentOf(pid int) []byte {
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // Another user's is not ours.
	return environment
}
