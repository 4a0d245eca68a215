package worker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// supervisor follows one run: it forwards the run's journal to the core, calls the features' run hooks,
// and cleans up when the run ends.
type supervisor struct {
	machine  *session.Machine
	reporter *report.Reporter
	session  *session.Session
	run      *session.Run
	hooks    []feature.RunHook
	// firstState is closed once the core has the run's events up to its first state.
	firstState chan struct{}
}

// supervise starts a supervisor in the background.
func (w *Worker) supervise(s *session.Session, run *session.Run) *supervisor {
	sv := &supervisor{machine: w.machine, reporter: w.reporter, session: s, run: run, firstState: make(chan struct{})}
	w.lifetime.Go(func(ctx context.Context) {
		for _, handlers := range w.features.All {
			if handlers.WatchRun != nil {
				sv.hooks = append(sv.hooks, handlers.WatchRun(ctx, s, run))
			}
		}
		if last, exited := sv.awaitExit(ctx); exited {
			sv.finish(ctx, last)
		}
		for _, hook := range slices.Backward(sv.hooks) {
			hook.Close()
		}
	})
	return sv
}

// awaitExit handles each state of the run, and returns the last one. It returns false if ctx ends first.
func (sv *supervisor) awaitExit(ctx context.Context) (last runtime.State, exited bool) {
	markFirstState := sync.OnceFunc(func() { close(sv.firstState) })
	onState := func(state runtime.State) {
		change := feature.StateChange{State: state, WorkFinished: sv.catchUp(ctx, state)}
		for _, hook := range sv.hooks {
			hook.StateChanged(ctx, change)
		}
		markFirstState()
	}
	backoff := report.RetryPolicy.Backoff()
	for {
		last, err := sv.run.Runtime.Wait(ctx, sv.session.ID, onState)
		if err == nil {
			return last, true
		}
		sv.logFailure(ctx, "watch a session", err)
		if !backoff.Wait(ctx) {
			return last, false
		}
	}
}

// finish cleans up after a run that has exited. It reports the end last, so that
// after a kill the core still lists the run, and the next worker process repeats these steps.
func (sv *supervisor) finish(ctx context.Context, last runtime.State) {
	s, run := sv.session, sv.run
	if journalFileSize(s) < last.JournalLength {
		// The disk is full. The rest of the journal is only in the holder's memory, which Destroy would lose.
		sv.catchUp(ctx, last)
	}
	for _, hook := range sv.hooks {
		hook.Exited(ctx)
	}
	if ctx.Err() != nil {
		return // The next worker process will find the terminal as it is.
	}
	if err := run.Runtime.Destroy(ctx, s.ID); err != nil && ctx.Err() == nil {
		reportErr := sv.reporter.Events(ctx, run.RunRef, api.AgentWarned{Text: err.Error()})
		sv.logFailure(ctx, "clean up after a session", errors.Join(err, reportErr))
	}
	sv.machine.Ports.Release(s.ID)

	written := last.JournalLength
	last.JournalLength = wholeFile
	sv.catchUp(ctx, last)
	var events []api.Payload
	if last.Run == run.Run && run.ForwardedBytes.Load() < written {
		events = append(events, api.AgentWarned{Text: "the last events of this run could not be saved, and are missing from the log"})
	}
	for _, hook := range sv.hooks {
		events = append(events, hook.BeforeEndReport(ctx)...)
	}
	events = append(events, sv.endEvent(last))
	sv.logFailure(ctx, "report the end of a session", sv.reporter.Events(ctx, run.RunRef, events...))
	s.EndRun(run)
}

// catchUp records what a state says about the repo's setup, and forwards the journal up to that state.
// It returns the value for feature.StateChange.WorkFinished.
func (sv *supervisor) catchUp(ctx context.Context, state runtime.State) (workFinished bool) {
	setupChangedDiff := sv.recordSetup(ctx, state)
	agentWorked := sv.drainJournal(ctx, state)
	return setupChangedDiff || agentWorked
}

// recordSetup records the end of the repo's setup, and which files the setup changed, because those
// changes are not the session's work.
func (sv *supervisor) recordSetup(ctx context.Context, state runtime.State) (diffChanged bool) {
	if state.SetupEndedAt != 0 {
		var err error
		diffChanged, err = session.InCheckout(ctx, sv.session, func(ctx context.Context, checkout git.Worktree) (bool, error) {
			return create.EndSetup(ctx, checkout, time.Unix(0, state.SetupEndedAt))
		})
		sv.logFailure(ctx, "record the files that the setup made", err)
	}
	if state.SetupPassed {
		err := sv.session.Update(func(r *session.Record) { r.SetupPassed = true })
		sv.logFailure(ctx, "record a finished setup", err)
	}
	return diffChanged
}

// endEvent returns the event for the end of the run. The event quotes the run's last output, unless that output may
// contain the echo of someone's input. Input must never enter the log.
func (sv *supervisor) endEvent(last runtime.State) api.SessionEnded {
	sv.session.InputLock.Lock()
	defer sv.session.InputLock.Unlock()
	ended := *last.End
	fromAgentOnPipes := sv.session.Record().Protocol != api.ProtocolTerminal && last.SetupPassed
	if last.LastOutput != "" && (!sv.run.HadInput || fromAgentOnPipes) {
		ended.Error += "\n" + last.LastOutput
	}
	return ended
}

func (sv *supervisor) logFailure(ctx context.Context, action string, err error) {
	report.LogFailure(ctx, action, err, "session", sv.session.ID)
}
