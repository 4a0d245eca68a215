package relay

import (
	"context"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// Deltas sends the text that a session's agent is writing, through this run and
// later ones, until ctx ends or the session is removed. Each new connection to
// the worker starts its texts afresh, so a break loses nothing.
func (r *Relay) Deltas(ctx context.Context, id string, send func(api.Delta) error) {
	for ctx.Err() == nil {
		s, err := r.awaitRun(ctx, id, func(s session.Session) bool { return s.Launched && s.Status != api.Ended })
		if err != nil {
			return
		}
		if live, err := r.link(s.worker); err == nil {
			_ = live.Deltas(ctx, id, send) // Whatever ended it, the cure is to start again.
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}
