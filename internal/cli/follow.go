package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/andon/andon/api"
)

// startGrace is how long a program must have run to count as started.
const startGrace = 500 * time.Millisecond

func launched(s api.Session) bool { return len(s.Capabilities) > 0 }
func ended(s api.Session) bool    { return s.Status == api.Ended }
func isShell(s api.Session) bool  { return s.Agent == api.DefaultAgent }

// up includes a session that needs a human before it can run, as for a dialog at start-up.
func up(s api.Session) bool { return s.Status.Running() || len(s.Waiting) > 0 }

// follow keeps a snapshot up to date until its session ends or done says so.
func (a *app) follow(ctx context.Context, snapshot *api.Snapshot, done func(api.Session) bool) error {
	return a.core.Follow(ctx, snapshot, func() (bool, error) { return done(snapshot.Session), nil })
}

// seeStarted prints a new session, and stays until it runs, needs a human or has failed.
func (a *app) seeStarted(ctx context.Context, id string, attach bool) (api.Session, error) {
	if !a.json {
		a.printf("%s", id) // at once, so that an interrupted wait still leaves it
	}
	// Setup runs in the terminal, and may want watching or an answer.
	ready := up
	if attach {
		ready = launched
	}
	session, err := a.awaitStart(ctx, id, ready)
	if err != nil {
		return session, err
	}
	if attach && session.EndReason != api.Failed {
		err = a.attach(ctx, session)
	} else {
		session, err = a.confirmStart(ctx, id, time.Now().Add(startGrace))
	}
	for _, notice := range session.Notices {
		a.notef("%s", notice)
	}
	if a.json && session.ID != "" {
		a.printJSON(session)
	}
	return session, err
}

// awaitStart shows a queued session's progress until it is ready or has ended.
func (a *app) awaitStart(ctx context.Context, id string, ready func(api.Session) bool) (api.Session, error) {
	snapshot, err := a.core.Snapshot(ctx, id)
	if err != nil {
		return api.Session{}, err
	}
	defer a.progress.clear()
	err = a.follow(ctx, &snapshot, func(s api.Session) bool {
		a.progress.show(startStep(s))
		return ready(s)
	})
	return snapshot.Session, err
}

// confirmStart fails if a session that has just started ends badly before the deadline.
// A shell that has come as far as its prompt needs no such proof.
func (a *app) confirmStart(ctx context.Context, id string, deadline time.Time) (api.Session, error) {
	snapshot, err := a.core.Snapshot(ctx, id)
	if err != nil {
		return api.Session{}, err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err := a.follow(ctx, &snapshot, isShell); err != nil && ctx.Err() == nil {
		return snapshot.Session, err
	}
	if !ended(snapshot.Session) {
		a.noteWaiting(snapshot)
	}
	if snapshot.Session.EndReason == api.Failed {
		a.dismissFailure(context.WithoutCancel(ctx), snapshot)
	}
	return snapshot.Session, startFailure(snapshot.Session)
}

// dismissFailure closes the alert of a failed start that a person is about to read on their terminal.
func (a *app) dismissFailure(ctx context.Context, snapshot api.Snapshot) {
	for _, e := range snapshot.Escalations {
		if e.State == api.EscalationOpen && e.Cause == api.CauseFailed && isTerminal(os.Stderr) {
			_, _ = a.core.Respond(ctx, e.ID, api.Response{Answer: api.Answer{Decision: api.Deny}}) // At worst, they are told twice.
		}
	}
}

func startStep(s api.Session) string {
	switch {
	case s.QueueReason != "":
		return "waiting for a worker: " + s.QueueReason
	case s.Status == api.Starting && s.Activity != "":
		return s.Activity
	case s.Status == api.Queued || s.Status == api.Unreachable:
		return "waiting for a worker"
	case launched(s):
		return "setting up; `andon attach " + s.ID + "` shows it"
	}
	return "preparing its folder"
}

// startFailure says why a session that was just started is not running. A quick success is no failure.
func startFailure(s api.Session) error {
	switch {
	case !ended(s) || exitCodeOf(s) == 0:
		return nil
	case s.Error != "":
		return errors.New(s.Error)
	}
	return fmt.Errorf("the session ended as it started: %s\nsee `andon logs %s`, and `andon logs %[2]s --recording raw` for its output", statusText(s), s.ID)
}

// exitCodeOf is zero only for a program that finished well by itself.
func exitCodeOf(s api.Session) exitCode {
	if s.ExitCode == nil || *s.ExitCode == 0 && s.EndReason != api.Exited {
		return exitFailure
	}
	return exitCode(*s.ExitCode)
}
