package client

import (
	"context"
	"net/http"
	"time"

	"github.com/andon/andon/api"
)

// Retry repeats a call while the core is away. A change needs WithNonce, to act once.
func Retry[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for {
		answer, err := call()
		if !Temporary(err) {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return answer, ctx.Err()
		case <-time.After(RetryPause):
		}
	}
}

// milestones are the events that change how a session stands. The rest come too often to fetch it for each.
var milestones = []string{"session", "worktree.created", "escalation", "message.settled", "turn.finished", "work.finished"}

// Follow keeps a snapshot up to date, through any restart of the core, until its session ends or done says so.
func (c *Client) Follow(ctx context.Context, snapshot *api.Snapshot, done func() (bool, error)) error {
	s := &snapshot.Session
	over := func() (bool, error) {
		if s.Status == api.Ended {
			return true, nil
		}
		return done()
	}
	if stop, err := over(); stop || err != nil {
		return err
	}
	for event, err := range c.Subscribe(ctx, api.EventQuery{SessionID: s.ID, Cursor: snapshot.Cursor, Types: milestones}) {
		if err != nil {
			return err
		}
		if event.Seq > s.Seq {
			fresh, err := Retry(ctx, func() (api.Snapshot, error) { return c.Snapshot(ctx, s.ID) })
			if err == nil {
				*snapshot = fresh
			} else if api.AsProblem(err).Status != http.StatusNotFound { // If it is gone, the event that ended it is on its way.
				return err
			}
		}
		if end, ok := event.Payload.(api.SessionEnded); ok {
			// Taken from the event, because by now it may have been resumed or removed.
			s.Status, s.StatusGuessed, s.EndedAt, s.Seq = api.Ended, false, &event.Time, event.Seq
			s.EndReason, s.ExitCode, s.Error = end.Reason, end.ExitCode, end.Error
		}
		if stop, err := over(); stop || err != nil {
			return err
		}
	}
	return nil
}
