// Package process finds the processes of a session, and ends them.
package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// MarkVariable is in the environment of every process of a session. Its value
// is the session's folder.
const MarkVariable = "ANDON_HOLD"

const (
	slowestPoll = 50 * time.Millisecond
	// killPatience ends the wait for what can't be killed, such as a child under sudo.
	killPatience = 2 * time.Second
)

// Descendants lists the processes under this one. It leaves out the sessions
// beside mark: they are here only because their core was started from this one.
func Descendants(mark string) []int {
	children := map[int][]int{}
	for _, pid := range pids() {
		if parent, alive := parentOf(pid); alive {
			children[parent] = append(children[parent], pid)
		}
	}
	var found []int
	for queue := children[os.Getpid()]; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		if other := markOf(pid); other == mark || filepath.Dir(other) != filepath.Dir(mark) {
			found, queue = append(found, pid), append(queue, children[pid]...)
		}
	}
	return found
}

// Marked lists the other processes that carry mark, wherever they have gone.
func Marked(mark string) []int {
	var found []int
	for _, pid := range pids() {
		if pid != os.Getpid() && markOf(pid) == mark {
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
		if environment := environmentOf(pid); lookUp(environment, MarkVariable) != "" {
			return func(name string) string { return lookUp(environment, name) }
		}
	}
	return nil
}

// End asks what find lists to go, and after grace kills what is left. It lists
// again until nothing is found, since a process can fork as it dies.
func End(find func() []int, grace time.Duration) {
	pids := find()
	// An interactive shell ignores SIGTERM, and a stopped job hears nothing.
	signal(pids, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGCONT)
	killFrom := time.Now().Add(grace)
	for wait := time.Millisecond; len(pids) > 0 && time.Since(killFrom) < killPatience; wait = min(2*wait, slowestPoll) {
		time.Sleep(wait)
		if pids = find(); time.Now().After(killFrom) {
			signal(pids, syscall.SIGKILL)
		}
	}
}

func signal(pids []int, signals ...syscall.Signal) {
	for _, s := range signals {
		for _, pid := range pids {
			_ = syscall.Kill(pid, s) // It may have gone by now.
		}
	}
}

func markOf(pid int) string { return lookUp(environmentOf(pid), MarkVariable) }

// lookUp finds a variable among NUL-ended strings.
func lookUp(environment []byte, name string) string {
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		if value, ok := bytes.CutPrefix(variable, []byte(name+"=")); ok {
			return string(value)
		}
	}
	return ""
}

// yieldingNice keeps the echo quick beside 50 streaming agents on two cores; 10 does not.
const yieldingNice = 15

// LowerPriority makes a process that leads its own session yield the CPU, as far as the system lets us.
func LowerPriority(pid int) {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, pid, yieldingNice)
	// Where Linux shares the CPU out by session, a process's own nice counts only within that.
	if group, err := os.OpenFile(fmt.Sprintf("/proc/%d/autogroup", pid), os.O_WRONLY, 0); err == nil {
		_, _ = fmt.Fprint(group, yieldingNice)
		group.Close()
	}
}
