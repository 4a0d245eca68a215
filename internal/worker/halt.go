package worker

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// Halt stops a run, or cancels its turn, with no task and no write to any disk.
// It takes none of the session's locks, whose holders may be waiting for the core.
func (w *Worker) Halt(ctx context.Context, halt api.Halt) (api.SessionEnded, error) {
	s, err := w.attachedSession(halt.SessionID)
	if err != nil {
		return api.SessionEnded{}, err
	}
	_, r := s.Current()
	if r == nil || r.Run != halt.Run {
		return api.SessionEnded{}, api.Conflict(api.CodeNotStarted, "the session is not running")
	}
	if halt.TurnOnly {
		return api.SessionEnded{}, session.EndedIfGone(r.Runtime.Instruct(ctx, s.ID, api.Instruction{Cancel: true}))
	}
	if err := stopJobs(s, ctx); err != nil {
		return api.SessionEnded{}, err
	}
	if err := r.Runtime.Stop(ctx, s.ID); err != nil {
		return api.SessionEnded{}, err
	}
	last, err := r.Runtime.Wait(ctx, s.ID, func(runtime.State) {})
	if err != nil {
		return api.SessionEnded{}, err
	}
	return api.SessionEnded{Reason: last.End.Reason, ExitCode: last.End.ExitCode}, nil
}
