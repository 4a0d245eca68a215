package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const (
	// savePatience is how long news waits for the checkpoint that belongs with it.
	savePatience = time.Second
	// saveLimit ends a git that hangs, as behind a stuck filter.
	saveLimit = 5 * time.Minute
)

// timeline is a session's part in its checkpoints.
type timeline struct {
	// saving is held from the look at the files to the report, so that the log has checkpoints in the order of their files.
	saving   sync.Mutex
	checking sync.Mutex   // a check whose lease was lost may still be running
	warned   string       // of why the last checkpoint failed; guarded by saving
	quiet    atomic.Bool  // a checkpoint for a quiet spell is waiting to be made
	carried  atomic.Int64 // how much of the run's journal the core has
}

// save commits a session's files. The caller holds timeline.saving.
func (w *Worker) save(ctx context.Context, s *session.Session, reason api.CheckpointReason) (api.CheckpointCreated, error) {
	ctx, cancel := context.WithTimeout(ctx, saveLimit)
	defer cancel()
	if err := w.machine.Sync(ctx, s); err != nil {
		return api.CheckpointCreated{}, err
	}
	saved, err := inCheckout(s, func(c git.Worktree) (api.Saved, error) { return checkpoint.Save(ctx, c) })
	return api.CheckpointCreated{Reason: reason, Saved: saved}, err
}

func (w *Worker) saveOnRequest(ctx context.Context, s *session.Session, task api.Task) {
	stateOf(s).timeline.saving.Lock()
	defer stateOf(s).timeline.saving.Unlock()
	if saved, err := w.save(ctx, s, task.Checkpoint.Reason); err != nil {
		w.reporter.Finish(ctx, task, err)
	} else {
		w.reporter.Finish(ctx, task, nil, saved)
	}
}

// saveBefore makes a checkpoint before a step that does not depend on it.
func (w *Worker) saveBefore(ctx context.Context, s *session.Session, reason api.CheckpointReason) {
	w.saveAndTell(ctx, s, w.saving(ctx, s, reason))
}

func (w *Worker) saveAndTell(ctx context.Context, s *session.Session, save saver) {
	w.saveUnasked(ctx, s, save, func(saved api.CheckpointCreated) { w.tellSaved(ctx, s, saved) })
}

// saver makes a checkpoint, or gives errPassedOver.
type saver func() (api.CheckpointCreated, error)

var errPassedOver = errors.New("the files have moved on")

func (w *Worker) saving(ctx context.Context, s *session.Session, reason api.CheckpointReason) saver {
	return func() (api.CheckpointCreated, error) { return w.save(ctx, s, reason) }
}

// saveUnasked warns once of a failure, however often it comes again.
func (w *Worker) saveUnasked(ctx context.Context, s *session.Session, save saver, tell func(api.CheckpointCreated)) {
	rec, r := s.Current()
	if rec.Checkout == nil {
		return
	}
	stateOf(s).timeline.saving.Lock()
	defer stateOf(s).timeline.saving.Unlock()
	switch saved, err := save(); {
	case err == nil:
		stateOf(s).timeline.warned = ""
		tell(saved)
	case ctx.Err() != nil, errors.Is(err, errPassedOver), errors.Is(err, session.ErrNoGit), r == nil, err.Error() == stateOf(s).timeline.warned:
	default:
		stateOf(s).timeline.warned = err.Error()
		warning := api.AgentWarned{Text: "no checkpoint was made: " + err.Error()}
		report.LogFailure(ctx, "warn of a checkpoint", w.reporter.Send(ctx, api.Report{RunRef: r.RunRef, Events: []api.Payload{warning}}), "session", s.ID)
	}
}

func (w *Worker) tellSaved(ctx context.Context, s *session.Session, saved api.CheckpointCreated) {
	if rec, _ := s.Current(); rec.Checkout != nil { // or it has been removed meanwhile
		err := w.reporter.Send(ctx, api.Report{RunRef: api.RunRef{SessionID: s.ID}, Events: []api.Payload{saved}})
		report.LogFailure(ctx, "report a checkpoint", err, "session", s.ID)
	}
}

// saveStart begins a run's first checkpoint. Only files that may have been touched need reading before the program runs.
func (l *launch) saveStart(ctx context.Context, fresh bool) {
	save := l.saving(ctx, l.session, api.AtStart)
	if fresh {
		save = func() (api.CheckpointCreated, error) {
			saved, err := inCheckout(l.session, func(c git.Worktree) (api.Saved, error) { return checkpoint.SaveStart(ctx, c) })
			return api.CheckpointCreated{Reason: api.AtStart, Saved: saved}, err
		}
	}
	l.pending = l.saveBeside(ctx, l.session, save)
	if !fresh {
		l.pending.await()
	}
}

// pendingSave is a checkpoint that is being made beside some news.
type pendingSave struct {
	ready chan api.CheckpointCreated // closed if there will be none
	told  chan struct{}
	await func() []api.Payload // gives the checkpoint's event, or none
}

// saveBeside starts a checkpoint. If await does not take it in time, it is
// reported by itself, but not before release says that the news is in the log.
func (w *Worker) saveBeside(ctx context.Context, s *session.Session, save saver) *pendingSave {
	p := &pendingSave{ready: make(chan api.CheckpointCreated), told: make(chan struct{})}
	late := time.After(savePatience)
	p.await = sync.OnceValue(func() []api.Payload {
		select {
		case saved, made := <-p.ready:
			if made {
				return []api.Payload{saved}
			}
		case <-late:
		}
		return nil
	})
	w.running.Go(func() {
		defer close(p.ready)
		w.saveUnasked(ctx, s, save, func(saved api.CheckpointCreated) {
			select {
			case p.ready <- saved:
				<-p.told
			case <-p.told:
				w.tellSaved(ctx, s, saved)
			}
		})
	})
	return p
}

func (p *pendingSave) release() { close(p.told) }
