package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// startGrace is how long a program must have run to count as started.
const startGrace = 500 * time.Millisecond

func launched(s api.Session) bool { return len(s.Capabilities) > 0 }
func running(s api.Session) bool  { return s.Status.Running() }
func ended(s api.Session) bool    { return s.Status == api.Ended }
func isShell(s api.Session) bool  { return s.Agent == api.DefaultAgent }

// follow keeps a snapshot up to date until its session ends or done says so.
func (a *app) follow(ctx context.Context, snapshot *api.Snapshot, done func(api.Session) bool) error {
	s := &snapshot.Session
	if ended(*s) || done(*s) {
		return nil
	}
	query := api.EventQuery{SessionID: s.ID, Cursor: snapshot.Cursor, Types: []string{"session", "worktree"}}
	for event, err := range a.core.Subscribe(ctx, query) {
		if err != nil {
			return err
		}
		if end, ok := event.Payload.(api.SessionEnded); ok {
			// Taken from the event, because by now it may have been resumed or removed.
			s.Status, s.StatusGuessed, s.EndedAt, s.Seq = api.Ended, false, &event.Time, event.Seq
			s.EndReason, s.ExitCode, s.Error = end.Reason, end.ExitCode, end.Error
			break
		}
		if err := a.refresh(ctx, snapshot); err != nil {
			return err
		}
		if ended(*s) || done(*s) {
			break
		}
	}
	return nil
}

// refresh waits out a restart of the core. If the session is gone it leaves
// the snapshot be: the event that ended it is on its way.
func (a *app) refresh(ctx context.Context, snapshot *api.Snapshot) error {
	for {
		fresh, err := a.core.Snapshot(ctx, snapshot.Session.ID)
		switch {
		case err == nil:
			*snapshot = fresh
			return nil
		case api.AsProblem(err).Status == http.StatusNotFound:
			return nil
		case !client.Temporary(err) || !sleep(ctx, client.RetryPause):
			return err
		}
	}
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
	return snapshot.Session, startFailure(snapshot.Session)
}

func startStep(s api.Session) string {
	switch {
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
	return fmt.Errorf("the session ended as it started: %s\nsee `andon logs %s`, and --recording raw for its output", statusText(s), s.ID)
}

// exitCodeOf is zero only for a program that finished well by itself.
func exitCodeOf(s api.Session) exitCode {
	if s.ExitCode == nil || *s.ExitCode == 0 && s.EndReason != api.Exited {
		return exitFailure
	}
	return exitCode(*s.ExitCode)
}
