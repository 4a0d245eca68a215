package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/console"
	"github.com/andon/andon/internal/cli/render"
)

// startGracePeriod is how long a program must have run to count as started.
const startGracePeriod = 500 * time.Millisecond

// followSession keeps a snapshot up to date until its session ends or done says so.
func followSession(ctx context.Context, a *app, snapshot *api.Snapshot, done func(api.Session) bool) error {
	return a.core.Follow(ctx, snapshot, func() (bool, error) { return done(snapshot.Session), nil })
}

// reportStart prints a new session, and stays until it runs, needs a human or has failed.
func reportStart(ctx context.Context, a *app, id string, attach bool) (api.Session, error) {
	if !a.json {
		a.out.Printf("%s", id) // at once, so that an interrupted wait still leaves it
	}
	// Setup runs in the terminal, and may want watching or an answer.
	ready := isUp
	if attach {
		ready = isLaunched
	}
	session, err := awaitStart(ctx, a, id, ready)
	if err != nil {
		return session, err
	}
	if attach && session.EndReason != api.Failed {
		err = attachTerminal(ctx, a, session)
	} else {
		session, err = confirmStart(ctx, a, id, time.Now().Add(startGracePeriod))
	}
	for _, notice := range session.Notices {
		a.out.Notef("%s", notice)
	}
	if a.json && session.ID != "" {
		a.out.PrintJSON(session)
	}
	return session, err
}

// awaitStart shows a queued session's progress until it is ready or has ended.
func awaitStart(ctx context.Context, a *app, id string, ready func(api.Session) bool) (api.Session, error) {
	snapshot, err := a.core.Snapshot(ctx, id)
	if err != nil {
		return api.Session{}, err
	}
	defer a.out.ClearProgress()
	err = followSession(ctx, a, &snapshot, func(s api.Session) bool {
		a.out.ShowProgress(startStep(s))
		return ready(s)
	})
	return snapshot.Session, err
}

// confirmStart fails if a session that has just started ends badly before the deadline.
// A shell that has come as far as its prompt needs no such proof.
func confirmStart(ctx context.Context, a *app, id string, deadline time.Time) (api.Session, error) {
	snapshot, err := a.core.Snapshot(ctx, id)
	if err != nil {
		return api.Session{}, err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err := followSession(ctx, a, &snapshot, isShell); err != nil && ctx.Err() == nil {
		return snapshot.Session, err
	}
	if !isEnded(snapshot.Session) {
		printOpenEscalations(a, snapshot)
	}
	if snapshot.Session.EndReason == api.Failed {
		dismissFailure(context.WithoutCancel(ctx), a, snapshot)
	}
	return snapshot.Session, startFailure(snapshot.Session)
}

// dismissFailure closes the alert of a failed start that a person is about to read on their terminal.
func dismissFailure(ctx context.Context, a *app, snapshot api.Snapshot) {
	for _, e := range snapshot.Escalations {
		if e.State == api.EscalationOpen && e.Cause == api.CauseFailed && console.IsTerminal(os.Stderr) {
			_, _ = a.core.Respond(ctx, e.ID, api.Response{Answer: api.Answer{Decision: api.Deny}}) // At worst, they are told twice.
		}
	}
}

// startFailure says why a session that was just started is not running. A quick success is no failure.
func startFailure(s api.Session) error {
	switch {
	case !isEnded(s) || exitCodeOf(s) == 0:
		return nil
	case s.Error != "":
		return errors.New(s.Error)
	}
	return fmt.Errorf("the session ended as it started: %s\nsee `andon logs %s`, and `andon logs %[2]s --recording raw` for its output", render.Status(s), s.ID)
}

func startStep(s api.Session) string {
	switch {
	case s.QueueReason != "":
		return "waiting for a worker: " + s.QueueReason
	case s.Status == api.Starting && s.Activity != "":
		return s.Activity
	case s.Status == api.Queued || s.Status == api.Unreachable:
		return "waiting for a worker"
	case isLaunched(s):
		return "setting up; `andon attach " + s.ID + "` shows it"
	}
	return "preparing its folder"
}
