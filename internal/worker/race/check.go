package race

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/worker/check"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const (
	recordFile = "entry.json"
	logFile    = "entry.log"
)

// record is the progress of an entrant's latest check, which is kept on disk.
type record struct {
	Result api.CheckFinished `json:"result"`
	// Commit is the checkpoint that is being checked.
	Commit string `json:"commit,omitempty"`
	Round  int    `json:"round"`
	// CheckedOut is true once this round's check can start. From then on the check may be running.
	CheckedOut bool `json:"checked_out,omitempty"`
	Done       bool `json:"done,omitempty"`
}

// state is what the feature keeps in memory about a session.
type state struct {
	// checking is held during a check task, because an attempt that has lost its lease may still be running.
	checking sync.Mutex
}

// entrantCheck is one attempt at a check task.
type entrantCheck struct {
	feature.Deps
	checkpoints Checkpoints
	session     *session.Session
	task        api.Task
	record      record
}

func (f *Feature) checkEntrant(ctx context.Context, s *session.Session, task api.Task) {
	c := &entrantCheck{Deps: f.Deps, checkpoints: f.checkpoints, session: s, task: task}
	f.Reporter.Finish(ctx, task, nil, c.run(ctx))
}

// run runs the repo's check on the entrant's work. It uses a temporary checkout, so that files which the check writes
// never count as the session's work. If the task is repeated, it continues from the saved record.
func (c *entrantCheck) run(ctx context.Context) api.CheckFinished {
	s, id := c.session, c.task.Check.ID
	st := session.StateOf[state](&s.State)
	st.checking.Lock()
	defer st.checking.Unlock()
	if err := s.LoadJSON(recordFile, &c.record); err != nil || c.record.Result.ID != id {
		c.record = record{Result: api.CheckFinished{ID: id}, Round: 1}
	}
	checkout := s.Record().Checkout
	if checkout == nil {
		return api.CheckFinished{ID: id, Passed: new(false), Output: "the session has no worktree to land from"}
	}
	trial := create.NewTrial(*checkout, "race")
	if !c.record.Done {
		if err := c.saveAndCheck(ctx, *checkout, trial); err != nil {
			c.record.Result.Passed = new(false)
			c.record.Result.Output = err.Error()
		}
		if ctx.Err() != nil {
			return c.record.Result // This is not reported. The next worker process continues, and the check is still running.
		}
		c.record.Done = true
		report.LogFailure(ctx, "save a check's outcome", c.save(), "session", s.ID)
	}
	err := errors.Join(check.CleanUp(ctx, c.Machine, s, id), trial.Discard(ctx))
	report.LogFailure(ctx, "clean up after a check", err, "session", s.ID)
	return c.record.Result
}

func (c *entrantCheck) save() error { return c.session.SaveJSON(recordFile, c.record) }

// Round implements check.Rounds.
func (c *entrantCheck) Round() int { return c.record.Round }

// NextRound implements check.Rounds. The new round is saved once it has been checked out.
func (c *entrantCheck) NextRound() error {
	c.record.Round++
	c.record.CheckedOut = false
	return nil
}

// saveAndCheck fills in the result. It leaves Passed nil if the repo has no check.
func (c *entrantCheck) saveAndCheck(ctx context.Context, checkout git.Worktree, trial create.Trial) error {
	if c.record.Commit == "" {
		if err := c.saveWork(ctx); err != nil {
			return err
		}
	}
	settings, err := c.Machine.Config()
	if err != nil {
		return err
	}
	repoConfig := session.RepoSettings(settings, checkout)
	if repoConfig.Check == "" {
		return nil
	}
	_, err = check.Repeat(c, func() error { return c.runRound(ctx, trial, settings, repoConfig) })
	return err
}

// saveWork makes a checkpoint of the work that is to be checked, and counts its changes.
func (c *entrantCheck) saveWork(ctx context.Context) error {
	return c.checkpoints.SaveAndUse(ctx, c.session, api.BeforeCheck, func(saved api.CheckpointCreated) error {
		totals, err := session.InCheckout(ctx, c.session, diff.Totals)
		if err != nil {
			return err
		}
		c.record.Commit = saved.Commit
		c.record.Result.Tree = saved.Tree
		c.record.Result.Changes = totals
		// Go on even if the lease has been lost. The next attempt at the task waits for this
		// attempt, and then reports the outcome.
		_ = c.Reporter.Progress(ctx, c.task, saved, api.WorktreeChanged{Changes: totals})
		return nil
	})
}

func (c *entrantCheck) runRound(ctx context.Context, trial create.Trial, settings config.Config, repoConfig config.Repo) error {
	log := filepath.Join(c.session.Dir, logFile)
	if !c.record.CheckedOut {
		if err := errors.Join(os.RemoveAll(log), trial.CheckOut(ctx, c.record.Commit, repoConfig.Copy)); err != nil {
			return err
		}
		c.record.CheckedOut = true
		if err := c.save(); err != nil {
			return err
		}
	}
	result, err := check.Run(ctx, c.Machine, c.session, check.Check{
		ID:       c.task.Check.ID,
		Round:    c.record.Round,
		Dir:      trial.Dir(),
		LogFile:  log,
		Task:     c.task,
		Created:  c.task.Check.Session,
		Settings: settings,
		Repo:     repoConfig,
	})
	if err != nil {
		return err
	}
	c.record.Result.Passed = &result.Passed
	c.record.Result.Output = result.Output
	return nil
}
