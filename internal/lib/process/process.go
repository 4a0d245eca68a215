// Package process finds the processes of a session, and ends them. It is used both on the worker's machine and inside
// a sandbox.
//
// Every process of a session has a process mark in its environment: see MarkVariable. Start reading at Family and End.
package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// MarkVariable is in the environment of every process of a session. Its value, the process mark, is the session's folder.
const MarkVariable = "ANDON_HOLD"

// Marked returns the processes that have this process mark, whatever their parent is. It leaves out the current process.
func Marked(mark string) []int {
	var found []int
	for _, pid := range allPids() {
		if pid != os.Getpid() && Getenv(pid, MarkVariable) == mark {
			found = append(found, pid)
		}
	}
	return found
}

// Alive reports whether a process is running. A zombie does not count as running.
func Alive(pid int) bool {
	_, alive := parentOf(pid)
	return alive
}

// EnclosingSessionEnv returns a function that reads the environment of the session that this process runs in, or nil
// if there is none. It checks the ancestors, because a program can hide its variables from its children.
func EnclosingSessionEnv() (getenv func(name string) string) {
	for pid := os.Getppid(); pid > 1; pid, _ = parentOf(pid) {
		if environment := environmentOf(pid); findVariable(environment, MarkVariable) != "" {
			return func(name string) string { return findVariable(environment, name) }
		}
	}
	return nil
}

// MarksIn returns the process marks of other processes, without repeats. It returns only the marks that name a folder directly
// in dir.
func MarksIn(dir string) []string {
	var marks []string
	for _, pid := range allPids() {
		if mark := Getenv(pid, MarkVariable); pid != os.Getpid() && filepath.Dir(mark) == dir && !slices.Contains(marks, mark) {
			marks = append(marks, mark)
		}
	}
	return marks
}

// Getenv returns a variable of another process. It returns "" if the system hides that process's environment.
func Getenv(pid int, name string) string { return findVariable(environmentOf(pid), name) }

// findVariable returns the value of a variable in a list of NUL-terminated NAME=VALUE pairs.
func findVariable(environment []byte, name string) string {
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		if value, ok := bytes.CutPrefix(variable, []byte(name+"=")); ok {
			return string(value)
		}
	}
	return ""
}

// lowPriorityNice keeps typing responsive beside 50 streaming agents on two CPUs. A value of 10 is not enough.
const lowPriorityNice = 15

// LowerPriority lowers the CPU priority of a process that leads its own POSIX session, and of its descendants.
// It ignores failures, since the system may not allow it.
func LowerPriority(pid int) {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, pid, lowPriorityNice)
	// With autogroup scheduling, Linux divides the CPU between POSIX sessions, and a process's
	// own nice value counts only within its session. So set the session's value too.
	if group, err := os.OpenFile(fmt.Sprintf("/proc/%d/autogroup", pid), os.O_WRONLY, 0); err == nil {
		_, _ = fmt.Fprint(group, lowPriorityNice)
		group.Close()
	}
}
