// Package forecast is the worker's feature that predicts which sessions' work would conflict, and reports
// that to the core. It decides when to compute a forecast, and internal/git/forecast
// computes it. Start reading at Feature.
package forecast

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	gitforecast "github.com/andon/andon/internal/git/forecast"
	"github.com/andon/andon/internal/lib/debounce"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const (
	// A pass updates the forecasts once. After each pass the feature sleeps for restFactor times as long as the pass
	// took, so that git leaves the CPU to the agents.
	restFactor = 19
	minRest    = 250 * time.Millisecond
	maxRest    = 5 * time.Second
	// While someone views a repo's sessions, each pass also reads one worktree that has not been read for staleAfter.
	staleAfter = time.Second
)

// reasons is a set of reasons to update a session's forecast.
type reasons int

const (
	filesWereRead reasons = 1 << iota // git has just read the session's files
	viewed                            // someone is looking, so also search for edits by programs that printed nothing
	needsRead                         // the files may have changed since git last read them
	removed
)

// update is what has happened to one worktree since the last pass.
type update struct {
	worktree git.Worktree
	reasons  reasons
}

// Feature collects updates from other features, and handles them in passes in the background. Without updates it does nothing.
type Feature struct {
	feature.Deps
	passes debounce.Loop

	// Only the method pass uses these two fields, so they need no lock.
	addedEarlierSessions bool
	repos                map[string]*repoForecast // by the repository's git folder

	mu      sync.Mutex
	updates map[string]update // by session
}

// repoForecast is one repository's forecast, and the conflicts that were last reported to the core.
type repoForecast struct {
	*gitforecast.Forecast
	reported map[string][]api.Clash // by session
}

// New returns the feature.
func New(deps feature.Deps) *Feature {
	f := &Feature{Deps: deps, repos: map[string]*repoForecast{}, updates: map[string]update{}}
	f.passes = debounce.Loop{Go: deps.Lifetime.GoWhenReady, Work: f.pass}
	return f
}

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Background: func(context.Context) { f.passes.Trigger() }, // The first pass finds the earlier sessions.
	}
}

// FilesWereRead says that git has just read a session's files. Like the next two methods, it never waits for git.
func (f *Feature) FilesWereRead(s *session.Session) { f.notify(s, filesWereRead) }

// WorkWasViewed says that someone is looking at a session's work.
func (f *Feature) WorkWasViewed(s *session.Session) { f.notify(s, viewed) }

// WorktreeWasRemoved says that the worktree in a record has been removed.
func (f *Feature) WorktreeWasRemoved(rec session.Record) {
	if f.addUpdate(rec, removed) {
		f.passes.Trigger()
	}
}

// notify adds an update while the session's record is locked, so that the update for the session's
// removal is always the last one.
func (f *Feature) notify(s *session.Session, why reasons) {
	s.WithRecord(func(rec session.Record) {
		if f.addUpdate(rec, why) {
			f.passes.Trigger()
		}
	})
}

// addUpdate returns false for a session that has no forecast, because Andon has made no worktree for it.
func (f *Feature) addUpdate(rec session.Record, why reasons) bool {
	if rec.Checkout == nil || !rec.WorktreeCreated {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	id := rec.Checkout.ID
	f.updates[id] = update{worktree: *rec.Checkout, reasons: f.updates[id].reasons | why}
	return true
}

// takeUpdates removes all waiting updates, and returns them by repository.
func (f *Feature) takeUpdates() map[string][]update {
	f.mu.Lock()
	defer f.mu.Unlock()
	byRepo := map[string][]update{}
	for _, u := range f.updates {
		byRepo[u.worktree.CommonDir] = append(byRepo[u.worktree.CommonDir], u)
	}
	clear(f.updates)
	return byRepo
}

// pass recomputes the forecast of each repository that has updates, and then sleeps.
func (f *Feature) pass(ctx context.Context) (again bool) {
	if !f.addedEarlierSessions {
		f.addEarlierSessions()
		f.addedEarlierSessions = true
	}
	began := time.Now()
	byRepo := f.takeUpdates()
	if len(byRepo) == 0 {
		return false
	}
	for dir, updates := range byRepo {
		if f.repos[dir] == nil {
			f.repos[dir] = &repoForecast{Forecast: gitforecast.New(dir, filepath.Join(f.Machine.DataDir, "forecast"))}
		}
		f.repos[dir].apply(ctx, updates)
		f.reportConflicts(ctx, f.repos[dir])
		if len(f.repos[dir].reported) == 0 {
			delete(f.repos, dir)
		}
	}
	rest := restFactor * time.Since(began)
	retry.Sleep(ctx, min(max(rest, minRest), maxRest))
	return false
}

// addEarlierSessions adds every session in the data folder. That includes the sessions that have ended, because nothing
// else would read their worktrees.
func (f *Feature) addEarlierSessions() {
	folders, _ := os.ReadDir(f.Machine.SessionDir("")) // A new data folder has none.
	for _, folder := range folders {
		if rec, err := session.ReadRecord(f.Machine.SessionDir(folder.Name())); err == nil {
			f.addUpdate(rec, needsRead)
		}
	}
}

func (r *repoForecast) apply(ctx context.Context, updates []update) {
	staleBefore := time.Now().Add(-staleAfter)
	var all reasons
	for _, u := range updates {
		all |= u.reasons
		switch {
		case u.reasons&removed != 0:
			r.Forget(u.worktree.ID)
		case u.reasons&needsRead != 0:
			r.Refresh(ctx, u.worktree)
		default:
			r.RefreshFromCache(ctx, u.worktree)
		}
	}
	if all&viewed != 0 {
		r.RefreshOldest(ctx, staleBefore)
	}
}

// reportConflicts reports each session's conflicts, if they differ from the ones that were last reported.
func (f *Feature) reportConflicts(ctx context.Context, r *repoForecast) {
	bySession, err := r.Clashes(ctx)
	if ctx.Err() != nil {
		return
	}
	report.LogFailure(ctx, "forecast a conflict", err)
	for id, conflicts := range bySession {
		if reported, found := r.reported[id]; found && slices.EqualFunc(reported, conflicts, isSameConflict) {
			continue
		}
		// The core refuses this only for a session that has been removed meanwhile.
		_ = f.Reporter.Events(ctx, api.RunRef{SessionID: id}, api.ConflictsChanged{Conflicts: conflicts})
	}
	r.reported = bySession
}

func isSameConflict(a, b api.Clash) bool {
	return a.SessionID == b.SessionID && slices.Equal(a.Paths, b.Paths)
}
