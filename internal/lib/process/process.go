// Package process finds the processes of a session, and ends them.
package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// MarkVariable is in the environment of every process of a session. Its value
// is the session's folder.
const MarkVariable = "ANDON_HOLD"

// Marked lists the other processes that carry mark, wherever they have gone.
func Marked(mark string) []int {
	var found []int
	for _, pid := range allPids() {
		if pid != os.Getpid() && Getenv(pid, MarkVariable) == mark {
			found = append(found, pid)
		}
	}
	return found
}

// Alive reports whether a process runs. One that waits to be reaped does not.
func Alive(pid int) bool {
	_, alive := parentOf(pid)
	return alive
}

// SessionAround gives a way to read the environment of the session that this
// process runs under, or nil if there is none. It goes by the ancestors, since a
// program can hide its variables from its children.
func SessionAround() (getenv func(name string) string) {
	for pid := os.Getppid(); pid > 1; pid, _ = parentOf(pid) {
		if environment := environmentOf(pid); findVariable(environment, MarkVariable) != "" {
			return func(name string) string { return findVariable(environment, name) }
		}
	}
	return nil
}

// MarksIn lists the marks that other processes carry and that name something in dir.
func MarksIn(dir string) []string {
	var marks []string
	for _, pid := range allPids() {
		if mark := Getenv(pid, MarkVariable); pid != os.Getpid() && filepath.Dir(mark) == dir && !slices.Contains(marks, mark) {
			marks = append(marks, mark)
		}
	}
	return marks
}

// Getenv reads a variable of another process. It is empty if the system hides it.
func Getenv(pid int, name string) string { return findVariable(environmentOf(pid), name) }

// findVariable finds a variable among NUL-ended strings.
func findVariable(environment []byte, name string) string {
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		if value, ok := bytes.CutPrefix(variable, []byte(name+"=")); ok {
			return string(value)
		}
	}
	return ""
}

// lowPriorityNice keeps the echo quick beside 50 streaming agents on two cores; 10 does not.
const lowPriorityNice = 15

// LowerPriority makes a process that leads its own session yield the CPU, as far as the system lets us.
func LowerPriority(pid int) {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, pid, lowPriorityNice)
	// Where Linux shares the CPU out by session, a process's own nice counts only within that.
	if group, err := os.OpenFile(fmt.Sprintf("/proc/%d/autogroup", pid), os.O_WRONLY, 0); err == nil {
		_, _ = fmt.Fprint(group, lowPriorityNice)
		group.Close()
	}
}
