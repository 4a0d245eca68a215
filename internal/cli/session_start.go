package cli

import (
	"context"
	"os"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/console"
	"github.com/andon/andon/internal/cli/render"
)

// startGracePeriod is how long a program must run to count as started.
const startGracePeriod = 500 * time.Millisecond

// followSession keeps a snapshot up to date until the session ends or done returns true.
func followSession(ctx context.Context, a *app, snapshot *api.Snapshot, done func(api.Session) bool) error {
	return a.core.Follow(ctx, snapshot, func() (bool, error) { return done(snapshot.Session), nil })
}

// reportStart prints a new session's id, and waits until the session runs, needs a person or has failed.
func reportStart(ctx context.Context, a *app, id string, attach bool) (api.Session, error) {
	if !a.json {
		a.out.Printf("%s", id) // Print it now, so that the user has it even if they interrupt the wait.
	}
	// Attach as early as possible: setup runs in the terminal, and may need an answer.
	ready := isRunningOrWaiting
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
		a.out.ShowProgress(startProgressText(s))
		return ready(s)
	})
	return snapshot.Session, err
}

// confirmStart returns an error if a session that has just started fails before the deadline. For a shell session it
// does not wait, because a shell has started once it shows its prompt.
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

// dismissFailure closes the alert of a failed start if stderr is a terminal, where the user is about to read the
// cause.
func dismissFailure(ctx context.Context, a *app, snapshot api.Snapshot) {
	for _, e := range snapshot.Escalations {
		if e.State == api.EscalationOpen && e.Cause == api.CauseFailed && console.IsTerminal(os.Stderr) {
			_, _ = a.core.Respond(ctx, e.ID, api.Response{Answer: api.Answer{Decision: api.Deny}}) // At worst, the alert stays open.
		}
	}
}

// startFailure returns why a session that was just started is not running. It returns nil if the session is
// running, or has already succeeded.
func startFailure(s api.Session) error {
	switch {
	case !isEnded(s) || exitCodeOf(s) == 0:
		return nil
	case s.Error != "":
		return api.Failure(codeStartFailed, "%s", s.Error)
	}
	return api.Failure(codeStartFailed, "the session ended as it started: %s", render.Status(s)).
		WithHint("see `andon logs %s`, and `andon logs %[1]s --recording raw` for its output", s.ID)
}

func startProgressText(s api.Session) string {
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
