package relay

import (
	"context"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/lib/retry"
)

// deltasRetryInterval is the wait before Deltas calls the worker again.
const deltasRetryInterval = 250 * time.Millisecond

// Deltas sends the text that a session's agent is writing, in this run and in later ones,
// until ctx ends or the session is removed. A broken connection loses nothing, because
// each new call to the worker sends the unfinished texts again from their start.
func (r *Relay) Deltas(ctx context.Context, sessionID string, send func(api.Delta) error) {
	isRunning := func(s session.Session) bool { return s.Launched && s.Status != api.Ended }
	for ctx.Err() == nil {
		run, err := r.awaitRun(ctx, sessionID, isRunning)
		if err != nil {
			return
		}
		if worker, err := r.workers.Live(run.workerID); err == nil {
			_ = worker.Deltas(ctx, sessionID, send) // Whatever the error, the next iteration calls again.
		}
		retry.Sleep(ctx, deltasRetryInterval)
	}
}
