package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// AdoptOrphans makes the current process the parent of its orphaned descendants,
// so that even a daemon remains a descendant.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func allPids() (all []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, pid)
		}
	}
	return all
}

// statusOf returns at least the first count fields after the name in a process's stat file, or nil if the process has exited.
func statusOf(pid, count int) [][]byte {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // The process may have exited.
	// The name is in parentheses, and may contain any character.
	fields := bytes.SplitN(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" "), count+2)
	if len(fields) < count+2 {
		return nil
	}
	return fields[1:]
}

func parentOf(pid int) (_ int, alive bool) {
	fields := statusOf(pid, 2)
	if fields == nil || string(fields[0]) == "Z" {
		return 0, false
	}
	parent, err := strconv.Atoi(string(fields[1]))
	return parent, err == nil
}

func ignoresHangup(pid int) bool {
	const sigignore = 30 // the index of the mask of ignored signals
	fields := statusOf(pid, sigignore+1)
	if fields == nil {
		return false
	}
	ignored, _ := strconv.ParseUint(string(fields[sigignore]), 10, 64) // The kernel writes a number.
	return ignored&hangupBit != 0
}

// environmentOf returns nothing for a process that has exited, or that belongs to another user.
func environmentOf(pid int) []byte {
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return environment
}

func argumentsOf(pid int) []string {
	arguments, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline") // The process may have exited.
	return strings.Split(strings.TrimRight(string(arguments), "\x00"), "\x00")
}
