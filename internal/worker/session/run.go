package session

import (
	"errors"
	"sync/atomic"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// ErrEnded refuses a call that needs a running session.
var ErrEnded = api.Conflict(api.CodeSessionEnded, "the session has ended").WithHint("resume it first")

// EndedIfGone returns ErrEnded in place of runtime.ErrGone, and any other error unchanged.
func EndedIfGone(err error) error {
	if errors.Is(err, runtime.ErrGone) {
		return ErrEnded
	}
	return err
}

// Run is a session's program from one start or resume until it ends.
type Run struct {
	api.RunRef
	Runtime runtime.Runtime
	// State is what the features keep in memory about the run.
	State State
	// ForwardedBytes is how many bytes of the run's journal the core has. Only the run's supervisor changes it.
	ForwardedBytes atomic.Int64
	// HadInput is true if someone may have typed into the terminal. Session.InputLock guards it.
	HadInput bool

	ended chan struct{}
}

// Ended returns a channel that is closed once the end of the run has been reported.
func (r *Run) Ended() <-chan struct{} { return r.ended }

// BeginRun makes a run the session's current one.
func (s *Session) BeginRun(live api.LiveRun, rt runtime.Runtime) *Run {
	run := &Run{RunRef: live.RunRef, Runtime: rt, ended: make(chan struct{})}
	run.ForwardedBytes.Store(live.Journal)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run = run
	return run
}

// EndRun marks a run as ended. If the session has already begun its next run, that next run stays current.
func (s *Session) EndRun(run *Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run == run {
		s.run = nil
	}
	close(run.ended)
}
