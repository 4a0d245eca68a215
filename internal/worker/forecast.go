package worker

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/forecast"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const (
	// After each pass the forecaster rests for many times as long, so that git never crowds out the agents.
	restFactor       = 19
	minRest, maxRest = 250 * time.Millisecond, 5 * time.Second
	// While someone looks, one worktree that has gone unread for this long is read in each pass.
	staleAfter = time.Second
)

// cue is what has happened to a session, as far as its forecast goes.
type cue int

const (
	counted cue = 1 << iota // git has just read its files
	viewed                  // someone is looking, so it is worth searching for edits that gave no sign
	unread                  // its files may have changed since git read them
	removed
)

// forecaster gathers cues for the goroutine that keeps the conflict forecast.
// With no cue it does nothing.
type forecaster struct {
	mu   sync.Mutex
	cues map[string]cued // by session
	wake chan struct{}
}

type cued struct {
	worktree git.Worktree
	cue      cue
}

func newForecaster() *forecaster {
	return &forecaster{cues: map[string]cued{}, wake: make(chan struct{}, 1)}
}

// cue never waits for git. Only worktrees of ours have a forecast.
func (f *forecaster) cue(rec session.Record, c cue) {
	if rec.Checkout == nil || !rec.Made {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cues[rec.Checkout.ID] = cued{*rec.Checkout, f.cues[rec.Checkout.ID].cue | c}
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// take gives the cues so far, by repository.
func (f *forecaster) take() map[string][]cued {
	f.mu.Lock()
	defer f.mu.Unlock()
	byRepo := map[string][]cued{}
	for _, c := range f.cues {
		byRepo[c.worktree.CommonDir] = append(byRepo[c.worktree.CommonDir], c)
	}
	clear(f.cues)
	return byRepo
}

// cueForecast holds the record, so that no cue can come after that of its removal.
func (w *Worker) cueForecast(s *session.Session, c cue) {
	s.WithRecord(func(rec session.Record) { w.forecaster.cue(rec, c) })
}

// repoForecast is one repository's forecast, and what the core has been told of it.
type repoForecast struct {
	*forecast.Forecast
	told map[string][]api.Clash
}

func (w *Worker) forecast(ctx context.Context) {
	w.cueEarlierSessions()
	repos := map[string]*repoForecast{}
	for {
		select {
		case <-w.forecaster.wake:
		case <-ctx.Done():
			return
		}
		start := time.Now()
		for dir, cues := range w.forecaster.take() {
			if repos[dir] == nil {
				repos[dir] = &repoForecast{Forecast: forecast.New(dir, filepath.Join(w.Host.DataDir, "forecast"))}
			}
			repos[dir].follow(ctx, cues)
			w.tellClashes(ctx, repos[dir])
			if len(repos[dir].told) == 0 {
				delete(repos, dir)
			}
		}
		retry.Sleep(ctx, min(max(restFactor*time.Since(start), minRest), maxRest))
	}
}

// cueEarlierSessions finds the ended ones too, which nothing else would read.
func (w *Worker) cueEarlierSessions() {
	entries, _ := os.ReadDir(w.Host.SessionDir(""))
	for _, entry := range entries {
		if rec, err := session.ReadRecord(w.Host.SessionDir(entry.Name())); err == nil {
			w.forecaster.cue(rec, unread)
		}
	}
}

func (f *repoForecast) follow(ctx context.Context, cues []cued) {
	stale := time.Now().Add(-staleAfter)
	var all cue
	for _, c := range cues {
		all |= c.cue
		switch {
		case c.cue&removed != 0:
			f.Forget(c.worktree.ID)
		case c.cue&unread != 0:
			f.Refresh(ctx, c.worktree)
		default:
			f.RefreshFromCache(ctx, c.worktree)
		}
	}
	if all&viewed != 0 {
		f.RefreshOldest(ctx, stale)
	}
}

func (w *Worker) tellClashes(ctx context.Context, f *repoForecast) {
	forecast, err := f.Clashes(ctx)
	if ctx.Err() != nil {
		return
	}
	report.LogFailure(ctx, "forecast a conflict", err)
	for id, clashes := range forecast {
		if told, known := f.told[id]; known && slices.EqualFunc(told, clashes, sameClash) {
			continue
		}
		// The core refuses only for a session that has been removed meanwhile.
		_ = w.reporter.Send(ctx, api.Report{RunRef: api.RunRef{SessionID: id}, Events: []api.Payload{api.ConflictsChanged{Conflicts: clashes}}})
	}
	f.told = forecast
}

func sameClash(a, b api.Clash) bool {
	return a.SessionID == b.SessionID && slices.Equal(a.Paths, b.Paths)
}
