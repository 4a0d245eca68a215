package client

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

// snapshotEvents are the events after which Follow fetches a new snapshot. Other events are too frequent for that.
var snapshotEvents = []string{"session", "worktree.created", "escalation", "message.settled", "turn.finished", "work.finished"}

// Follow keeps a snapshot up to date, even if the core restarts. It calls done at the start and
// after each update, and returns when done returns true or an error, or when the session ends.
func (c *Client) Follow(ctx context.Context, snapshot *api.Snapshot, done func() (bool, error)) error {
	session := &snapshot.Session
	shouldStop := func() (bool, error) {
		if session.Status == api.Ended {
			return true, nil
		}
		return done()
	}
	if stop, err := shouldStop(); stop || err != nil {
		return err
	}
	for event, err := range c.Subscribe(ctx, api.EventQuery{SessionID: session.ID, Cursor: snapshot.Cursor, Types: snapshotEvents}) {
		if err != nil {
			return err
		}
		if event.Seq > session.Seq {
			if err := c.refresh(ctx, snapshot); err != nil {
				return err
			}
		}
		if end, ok := event.Payload.(api.SessionEnded); ok {
			// The snapshot may not show this end, because the session may have been resumed or removed after the event.
			markEnded(session, event, end)
		}
		if stop, err := shouldStop(); stop || err != nil {
			return err
		}
	}
	return nil
}

// refresh replaces a snapshot with the current one. It leaves the snapshot of a removed
// session unchanged, because the event that ended that session will still arrive.
func (c *Client) refresh(ctx context.Context, snapshot *api.Snapshot) error {
	current, err := Retry(ctx, func() (api.Snapshot, error) { return c.Snapshot(ctx, snapshot.Session.ID) })
	if err == nil {
		*snapshot = current
		return nil
	}
	if api.AsProblem(err).Status == http.StatusNotFound {
		return nil
	}
	return err
}

func markEnded(session *api.Session, event api.Event, end api.SessionEnded) {
	session.Status = api.Ended
	session.StatusGuessed = false
	session.EndedAt = &event.Time
	session.Seq = event.Seq
	session.EndReason = end.Reason
	session.ExitCode = end.ExitCode
	session.Error = end.Error
}
