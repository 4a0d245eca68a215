package checkpoint

import (
	"context"
	"sync"
	"time"

	"github.com/andon/andon/api"
	gitcheckpoint "github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/worker/session"
)

// Pending is a checkpoint that is being made in the background, to be reported together with some other event.
// If the checkpoint is not ready in time, the event is reported alone, and the checkpoint is reported later.
type Pending struct {
	await    func() []api.Payload
	released chan struct{}
}

// Await returns the checkpoint's event, for the caller to report. It returns nil if the checkpoint has failed,
// or is not ready a second after it was begun. Later calls return the same result.
func (p *Pending) Await() []api.Payload { return p.await() }

// Release says that the caller has sent its report, or will never send it. Release must be called exactly once, because
// the session's next checkpoint waits for that call.
func (p *Pending) Release() { close(p.released) }

// BeginInNewWorktree begins the first checkpoint of a run in a worktree that was just made.
// That checkpoint does not read the files, so the run's program can start meanwhile.
func (f *Feature) BeginInNewWorktree(ctx context.Context, s *session.Session) *Pending {
	return f.beginSave(s, func() (api.CheckpointCreated, error) {
		saved, err := session.InCheckout(ctx, s, gitcheckpoint.SaveStart)
		return api.CheckpointCreated{Reason: api.AtStart, Saved: saved}, err
	})
}

// BeginInExistingFolder begins the first checkpoint of a run in a folder that existed already. It waits
// as long as Await does, so that the files are read before the run's program can change them.
func (f *Feature) BeginInExistingFolder(ctx context.Context, s *session.Session) *Pending {
	pending := f.beginSave(s, f.saveFor(ctx, s, api.AtStart))
	pending.Await()
	return pending
}

func (f *Feature) beginSave(s *session.Session, save saveFunc) *Pending {
	ready := make(chan api.CheckpointCreated) // closed if there will be no checkpoint
	released := make(chan struct{})
	timeout := time.After(maxEventDelay)
	await := sync.OnceValue(func() []api.Payload {
		select {
		case saved, ok := <-ready:
			if ok {
				return []api.Payload{saved}
			}
		case <-timeout:
		}
		return nil
	})
	f.Lifetime.Go(func(ctx context.Context) {
		defer close(ready)
		f.saveOrWarn(ctx, s, save, func(saved api.CheckpointCreated) {
			select {
			case ready <- saved:
				<-released // Keep state.saving until the caller has reported the checkpoint.
			case <-released:
				f.reportSaved(ctx, s, saved)
			}
		})
	})
	return &Pending{await: await, released: released}
}
