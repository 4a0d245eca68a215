package process

import (
	"slices"
	"syscall"
	"time"

	"github.com/andon/andon/internal/lib/retry"
)

const (
	maxPollInterval = 50 * time.Millisecond
	// hangupGrace is how long a program has to act on SIGHUP before it gets SIGTERM. An editor
	// saves its buffers on either signal, but stops saving if the other signal arrives meanwhile.
	hangupGrace = 2 * time.Second
	// killTimeout is how long to wait for processes that can't be killed, such as a child that runs under sudo.
	killTimeout = 2 * time.Second
	// hangupBit is SIGHUP in a mask of signals.
	hangupBit = 1 << (syscall.SIGHUP - 1)
)

// End ends the processes that find returns. It sends SIGHUP, as closing a terminal does, then SIGTERM, and finally
// SIGKILL once the grace period has passed. It calls find again until nothing is left, because a process can fork
// while it exits.
func End(find func() []int, grace time.Duration) { EndWith(HangUp, find, grace) }

// EndWith is like End, but calls hangUp instead of sending SIGHUP. Processes that
// ignore SIGHUP are not passed to hangUp, and get SIGTERM at once.
func EndWith(hangUp func(pids []int), find func() []int, grace time.Duration) {
	pids := find()
	if len(pids) == 0 {
		return
	}
	var handling, ignoring []int
	for _, pid := range pids {
		if ignoresHangup(pid) {
			ignoring = append(ignoring, pid)
		} else {
			handling = append(handling, pid)
		}
	}
	hangUp(handling)
	Terminate(ignoring)

	pids = awaitNone(find, min(hangupGrace, grace))
	if len(pids) == 0 {
		return
	}
	Terminate(slices.DeleteFunc(pids, func(pid int) bool { return slices.Contains(ignoring, pid) }))
	pids = awaitNone(find, grace)
	if len(pids) == 0 {
		return
	}
	findAndKill := func() []int {
		left := find()
		signal(left, syscall.SIGKILL)
		return left
	}
	awaitNone(findAndKill, killTimeout)
}

// HangUp sends SIGHUP, followed by SIGCONT so that stopped processes handle it too.
func HangUp(pids []int) { signal(pids, syscall.SIGHUP, syscall.SIGCONT) }

// Terminate sends SIGTERM, followed by SIGCONT so that stopped processes handle it too.
func Terminate(pids []int) { signal(pids, syscall.SIGTERM, syscall.SIGCONT) }

// awaitNone polls until find returns nothing or the timeout passes, and returns the last result.
func awaitNone(find func() []int, timeout time.Duration) []int {
	deadline := time.Now().Add(timeout)
	waits := retry.Policy{First: time.Millisecond, Max: maxPollInterval}.Backoff()
	for {
		time.Sleep(waits.Next())
		if pids := find(); len(pids) == 0 || time.Now().After(deadline) {
			return pids
		}
	}
}

func signal(pids []int, signals ...syscall.Signal) {
	for _, s := range signals {
		for _, pid := range pids {
			_ = syscall.Kill(pid, s) // The process may have exited.
		}
	}
}
