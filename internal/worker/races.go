package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const entryFile = "entry.json"

// pin finds the commit at the base of an entrant's race.
func (w *Worker) pin(ctx context.Context, s *session.Session, task api.Task) {
	request, err := w.machine.WorktreeRequest(ctx, s, *task.Pin)
	var commit string
	if err == nil {
		commit, err = git.ResolveBase(ctx, request)
	}
	// Another worker may start it. If we do, that can begin before the report returns, and must keep its handle.
	w.sessions.Forget(s.ID)
	if err != nil {
		w.reporter.Finish(ctx, task, err, api.SessionEnded{Reason: api.Failed, Error: err.Error()})
		return
	}
	w.reporter.Finish(ctx, task, nil, api.RacePinned{Commit: commit})
}

// entryRecord is how far the latest check of an entrant has come.
type entryRecord struct {
	Result api.CheckFinished `json:"result"`
	Commit string            `json:"commit,omitempty"`
	Round  int               `json:"round"`
	// CheckedOut says that this round's check can start, and so may be running.
	CheckedOut bool `json:"checked_out,omitempty"`
	Done       bool `json:"done,omitempty"`
}

// checkEntry runs the repo's check on an entrant's work. It does so in a checkout
// of its own, so that what the check writes is never taken for work.
func (w *Worker) checkEntry(ctx context.Context, s *session.Session, task api.Task) api.CheckFinished {
	stateOf(s).timeline.checking.Lock()
	defer stateOf(s).timeline.checking.Unlock()
	id := task.Check.ID
	var entry entryRecord
	if s.LoadJSON(entryFile, &entry) != nil || entry.Result.ID != id {
		entry = entryRecord{Result: api.CheckFinished{ID: id}, Round: 1}
	}
	rec, _ := s.Current()
	if rec.Checkout == nil {
		return api.CheckFinished{ID: id, Passed: new(false), Output: errNoWorktree.Error()}
	}
	trial := create.NewTrial(*rec.Checkout, "race")
	if !entry.Done {
		if err := w.judge(ctx, s, task, &entry, *rec.Checkout, trial); err != nil {
			entry.Result.Passed, entry.Result.Output = new(false), err.Error()
		}
		entry.Done = true
		if ctx.Err() != nil {
			return entry.Result // The next life takes it up, with the check still running.
		}
		report.LogFailure(ctx, "save a check's outcome", s.SaveJSON(entryFile, entry), "session", s.ID)
	}
	report.LogFailure(ctx, "clear up after a check", errors.Join(w.endCheck(ctx, s, id), trial.Discard(ctx)), "session", s.ID)
	return entry.Result
}

func (w *Worker) judge(ctx context.Context, s *session.Session, task api.Task, entry *entryRecord, checkout git.Worktree, trial create.Trial) error {
	if entry.Commit == "" {
		if err := w.takeEntry(ctx, s, task, entry); err != nil {
			return err
		}
	}
	settings, err := w.Config()
	if err != nil {
		return err
	}
	run := checkRun{
		id: entry.Result.ID, dir: trial.Dir(), log: filepath.Join(s.Dir, "entry.log"),
		session: task.Check.Session, repo: session.RepoSettings(settings, checkout),
	}
	if run.repo.Check == "" {
		return nil
	}
	for ; ; entry.Round, entry.CheckedOut = entry.Round+1, false {
		if !entry.CheckedOut {
			if err := errors.Join(os.RemoveAll(run.log), trial.CheckOut(ctx, entry.Commit, run.repo.Copy)); err != nil {
				return err
			}
			entry.CheckedOut = true
			if err := s.SaveJSON(entryFile, entry); err != nil {
				return err
			}
		}
		run.round = entry.Round
		passed, output, err := w.runCheck(ctx, s, task, settings, run)
		if !errors.Is(err, errCheckLost) || entry.Round == maxRounds {
			entry.Result.Passed, entry.Result.Output = &passed, output
			return err
		}
	}
}

// takeEntry saves and measures the work that is to be checked.
func (w *Worker) takeEntry(ctx context.Context, s *session.Session, task api.Task, entry *entryRecord) error {
	stateOf(s).timeline.saving.Lock()
	defer stateOf(s).timeline.saving.Unlock()
	saved, err := w.save(ctx, s, api.BeforeCheck)
	if err != nil {
		return err
	}
	changes, err := inCheckout(s, func(c git.Worktree) (api.Changes, error) { return diff.Totals(ctx, c) })
	if err != nil {
		return err
	}
	entry.Commit, entry.Result.Tree, entry.Result.Changes = saved.Commit, saved.Tree, changes
	// With the lease lost we may as well go on: the next one waits for us, and reports the outcome.
	_ = w.reporter.Progress(ctx, task, saved, api.WorktreeChanged{Changes: changes})
	return nil
}
