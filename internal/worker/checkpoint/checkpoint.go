// Package checkpoint is the worker's feature that saves a session's files as checkpoints, and rewinds to them.
// It decides when to save, and puts each checkpoint at the right place in the log; internal/git/checkpoint makes the commits.
//
// Start reading at Feature.Handlers. turns.go has the checkpoints around an agent's turns.
package checkpoint

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/andon/andon/api"
	gitcheckpoint "github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/lib/debounce"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const (
	// maxEventDelay is how long an event waits for the checkpoint that belongs with it.
	maxEventDelay = time.Second
	// saveTimeout ends a git command that hangs, for example in a git filter.
	saveTimeout = 5 * time.Minute
)

// errSkipped says that a checkpoint must not be reported. The agent changed files after the moment that
// the checkpoint was meant to show.
var errSkipped = errors.New("the files have changed since")

// saveFunc makes a checkpoint, or returns errSkipped. Its caller holds state.saving.
type saveFunc func() (api.CheckpointCreated, error)

// Forecast is told when a session's conflict forecast may be out of date.
type Forecast interface {
	// FilesWereRead says that git has just read the session's files.
	FilesWereRead(s *session.Session)
}

// Feature makes checkpoints and rewinds sessions.
type Feature struct {
	feature.Deps
	forecast Forecast
}

// state is what the feature keeps in memory about a session.
type state struct {
	// saving is held from reading the files until the checkpoint has been reported,
	// so that the log has the checkpoints in the order in which their files were read.
	saving sync.Mutex
	// lastWarning is the failure that was last reported, or "" after a success. saving guards it.
	lastWarning string
	quietSaves  debounce.Loop
}

func stateOf(s *session.Session) *state { return session.StateOf[state](&s.State) }

// New returns the feature.
func New(deps feature.Deps, forecast Forecast) *Feature {
	return &Feature{Deps: deps, forecast: forecast}
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Tasks:       feature.Tasks{api.CheckpointTask: f.saveOnRequest, api.RewindTask: f.rewind},
		WatchRun:    f.watchRun,
		LoadSession: f.initState,
	}
}

func (f *Feature) initState(s *session.Session) error {
	stateOf(s).quietSaves = debounce.Loop{
		Go: f.Lifetime.Go,
		Work: func(ctx context.Context) (again bool) {
			f.saveWhenQuiet(ctx, s)
			return false
		},
	}
	return nil
}

// save commits a session's files. The caller holds state.saving.
func (f *Feature) save(ctx context.Context, s *session.Session, reason api.CheckpointReason) (api.CheckpointCreated, error) {
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	if err := f.Machine.Sync(ctx, s); err != nil {
		return api.CheckpointCreated{}, err
	}
	saved, err := session.InCheckout(ctx, s, gitcheckpoint.Save)
	return api.CheckpointCreated{Reason: reason, Saved: saved}, err
}

func (f *Feature) saveFor(ctx context.Context, s *session.Session, reason api.CheckpointReason) saveFunc {
	return func() (api.CheckpointCreated, error) { return f.save(ctx, s, reason) }
}

func (f *Feature) saveOnRequest(ctx context.Context, s *session.Session, task api.Task) {
	st := stateOf(s)
	st.saving.Lock()
	defer st.saving.Unlock()
	saved, err := f.save(ctx, s, task.Checkpoint.Reason)
	if err != nil {
		f.Reporter.Finish(ctx, task, err)
		return
	}
	f.Reporter.Finish(ctx, task, nil, saved)
}

// SaveAndUse makes a checkpoint and passes it to use, which must report it. The session gets no
// other checkpoint until use returns.
func (f *Feature) SaveAndUse(ctx context.Context, s *session.Session, reason api.CheckpointReason, use func(api.CheckpointCreated) error) error {
	st := stateOf(s)
	st.saving.Lock()
	defer st.saving.Unlock()
	saved, err := f.save(ctx, s, reason)
	if err != nil {
		return err
	}
	return use(saved)
}

// TrySave makes a checkpoint and reports it, for a caller that can continue without a checkpoint. A
// failure becomes a warning in the log.
func (f *Feature) TrySave(ctx context.Context, s *session.Session, reason api.CheckpointReason) {
	f.saveAndReport(ctx, s, f.saveFor(ctx, s, reason))
}

func (f *Feature) saveAndReport(ctx context.Context, s *session.Session, save saveFunc) {
	f.saveOrWarn(ctx, s, save, func(saved api.CheckpointCreated) { f.reportSaved(ctx, s, saved) })
}

// saveOrWarn calls save, and passes the checkpoint to onSaved. If a running session's
// checkpoint fails, it reports a warning, but only once while the failure stays the same.
func (f *Feature) saveOrWarn(ctx context.Context, s *session.Session, save saveFunc, onSaved func(api.CheckpointCreated)) {
	rec, run := s.Current()
	if rec.Checkout == nil {
		return
	}
	st := stateOf(s)
	st.saving.Lock()
	defer st.saving.Unlock()
	saved, err := save()
	if err == nil {
		st.lastWarning = ""
		onSaved(saved)
		return
	}
	isExpected := ctx.Err() != nil || errors.Is(err, errSkipped) || errors.Is(err, session.ErrNoGit)
	if isExpected || run == nil || err.Error() == st.lastWarning {
		return
	}
	st.lastWarning = err.Error()
	warning := api.AgentWarned{Text: "no checkpoint was made: " + err.Error()}
	report.LogFailure(ctx, "report a failed checkpoint", f.Reporter.Events(ctx, run.RunRef, warning), "session", s.ID)
}

func (f *Feature) reportSaved(ctx context.Context, s *session.Session, saved api.CheckpointCreated) {
	if s.Record().Checkout == nil {
		return // The session has been removed meanwhile.
	}
	err := f.Reporter.Events(ctx, api.RunRef{SessionID: s.ID}, saved)
	report.LogFailure(ctx, "report a checkpoint", err, "session", s.ID)
}
