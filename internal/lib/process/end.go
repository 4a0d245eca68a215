package process

import (
	"slices"
	"syscall"
	"time"
)

const (
	maxPollInterval = 50 * time.Millisecond
	// hangupGrace is how long a program has to act on SIGHUP before it gets SIGTERM. An editor
	// saves its buffers on either signal, and gives that up if the other one arrives meanwhile.
	hangupGrace = 2 * time.Second
	// killTimeout ends the wait for what can't be killed, such as a child under sudo.
	killTimeout = 2 * time.Second
	// hangupBit is SIGHUP in a mask of signals.
	hangupBit = 1 << (syscall.SIGHUP - 1)
)

// End ends the processes that find lists. It sends SIGHUP, as closing a terminal does, then
// SIGTERM, and after grace SIGKILL. It lists again until nothing is found, since a process can fork as it dies.
func End(find func() []int, grace time.Duration) { EndWith(HangUp, find, grace) }

// EndWith is End with another way to hang up, which is passed the processes that don't ignore SIGHUP.
func EndWith(hangUp func(pids []int), find func() []int, grace time.Duration) {
	pids := find()
	if len(pids) == 0 {
		return
	}
	var listening, deaf []int
	for _, pid := range pids {
		if ignoresHangup(pid) {
			deaf = append(deaf, pid)
		} else {
			listening = append(listening, pid)
		}
	}
	hangUp(listening)
	Terminate(deaf)

	pids = awaitNone(find, min(hangupGrace, grace))
	if len(pids) == 0 {
		return
	}
	Terminate(slices.DeleteFunc(pids, func(pid int) bool { return slices.Contains(deaf, pid) }))
	if len(awaitNone(find, grace)) == 0 {
		return
	}
	awaitNone(func() []int {
		left := find()
		signal(left, syscall.SIGKILL)
		return left
	}, killTimeout)
}

// HangUp sends SIGHUP, and wakes the stopped jobs, which would not hear it.
func HangUp(pids []int) { signal(pids, syscall.SIGHUP, syscall.SIGCONT) }

// Terminate does the same with SIGTERM.
func Terminate(pids []int) { signal(pids, syscall.SIGTERM, syscall.SIGCONT) }

// awaitNone polls until find lists nothing or the time is up, and returns the last list.
func awaitNone(find func() []int, timeout time.Duration) []int {
	deadline := time.Now().Add(timeout)
	for wait := time.Millisecond; ; wait = min(2*wait, maxPollInterval) {
		time.Sleep(wait)
		if pids := find(); len(pids) == 0 || time.Now().After(deadline) {
			return pids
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
