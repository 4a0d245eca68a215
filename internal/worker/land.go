package worker

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/land"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

const (
	// maxRounds bounds how often a landing starts over because the base has moved.
	maxRounds   = 5
	landingFile = "landing.json"
)

var errNoWorktree = errors.New("the session has no worktree to land from")

// landingRecord is how far a session's latest landing has come.
type landingRecord struct {
	ID    string `json:"id"`
	Round int    `json:"round"`
	// Candidate is set once this round's check can start, and so may be running.
	Candidate *land.Candidate `json:"candidate,omitempty"`

	// The outcome is saved before the clearing up, which takes away all else that tells of it.
	Succeeded *api.LandSucceeded     `json:"succeeded,omitempty"`
	Proposed  *api.PullRequestOpened `json:"proposed,omitempty"`
	Failed    *api.LandFailed        `json:"failed,omitempty"`
}

func (r landingRecord) outcome() api.Payload {
	switch {
	case r.Succeeded != nil:
		return *r.Succeeded
	case r.Proposed != nil:
		return *r.Proposed
	case r.Failed != nil:
		return *r.Failed
	}
	return nil
}

// landing is one lease of a land task.
type landing struct {
	*Worker
	session *session.Session
	task    api.Task
	git     land.Landing
	saved   landingRecord
}

func gitLanding(s *session.Session, request api.LandRequested) (land.Landing, error) {
	rec, _ := s.Current()
	if rec.Checkout == nil || !rec.Checkout.Owned {
		return land.Landing{}, errNoWorktree
	}
	return land.Landing{Worktree: *rec.Checkout, Request: request}, nil
}

func landFailure(id string, err error) api.LandFailed {
	if refusal, ok := errors.AsType[*land.Refusal](err); ok {
		return api.LandFailed{ID: id, Reason: refusal.Reason, Output: refusal.Cause, Paths: refusal.Paths}
	}
	return api.LandFailed{ID: id, Reason: api.LandError, Output: err.Error()}
}

// take saves the work that a landing will land. It gives the event of a failure.
func (w *Worker) take(ctx context.Context, s *session.Session, task api.Task) []api.Payload {
	l, err := gitLanding(s, *task.Take)
	if err == nil {
		err = w.machine.Sync(ctx, s)
	}
	if err == nil {
		err = l.Take(ctx)
	}
	if err != nil {
		return []api.Payload{landFailure(task.Take.ID, err)}
	}
	return nil
}

// land merges, checks and lands what was taken, and gives the event of the result.
func (w *Worker) land(ctx context.Context, s *session.Session, task api.Task) []api.Payload {
	id := task.Land.ID
	l := &landing{Worker: w, session: s, task: task}
	if s.LoadJSON(landingFile, &l.saved) != nil || l.saved.ID != id {
		l.saved = landingRecord{ID: id, Round: 1}
	}
	var err error
	l.git, err = gitLanding(s, task.Land.LandRequested)
	if err != nil {
		return []api.Payload{landFailure(id, err)}
	}
	if l.saved.outcome() == nil {
		if err := l.conclude(ctx); err != nil {
			l.fail(ctx, err)
		}
		if ctx.Err() != nil {
			return nil // The next life takes it up, with the check still running.
		}
		report.LogFailure(ctx, "save a landing's outcome", l.save(), "session", s.ID)
	}
	report.LogFailure(ctx, "clear up after a landing", errors.Join(w.endCheck(ctx, s, id), l.git.Clear(ctx)), "session", s.ID)
	w.count(ctx, s, task.RunRef)
	return []api.Payload{l.saved.outcome()}
}

func (l *landing) save() error { return l.session.SaveJSON(landingFile, l.saved) }

// fail looks first whether the base has moved after all, as before a git was killed.
func (l *landing) fail(ctx context.Context, err error) {
	if commit, _ := l.git.Landed(ctx); commit != "" {
		l.succeed(commit)
	} else {
		l.saved.Failed = new(landFailure(l.saved.ID, err))
	}
}

func (l *landing) succeed(commit string) {
	l.saved.Succeeded = &api.LandSucceeded{ID: l.saved.ID, Into: l.task.Land.Into, Commit: commit}
}

func (l *landing) conclude(ctx context.Context) error {
	work, err := l.git.Taken(ctx)
	if err != nil {
		return err
	}
	if work == "" { // If taking it failed, the core has that reason, and drops this one.
		return errors.New("the work that was taken is gone from the repository")
	}
	// The core has a line for each checkout, and several can share one repository.
	shared, _ := l.landings.LoadOrStore(l.git.CommonDir, new(sync.Mutex))
	if turn, ok := shared.(*sync.Mutex); ok {
		turn.Lock()
		defer turn.Unlock()
	}
	request := l.task.Land
	if request.PullRequest {
		if err := l.git.Fetch(ctx); err != nil {
			return err
		}
		url, err := l.propose(ctx, work)
		if err == nil {
			l.saved.Proposed = &api.PullRequestOpened{ID: request.ID, URL: url}
		}
		return err
	}
	commit, err := l.goRound(ctx, work)
	if err == nil {
		l.succeed(commit)
	}
	return err
}

func (l *landing) goRound(ctx context.Context, work string) (commit string, err error) {
	for l.saved.Round <= maxRounds {
		commit, err = l.round(ctx, work)
		if !errors.Is(err, land.ErrBaseMoved) && !errors.Is(err, errCheckLost) {
			return commit, err
		}
		l.saved.Round, l.saved.Candidate = l.saved.Round+1, nil
		if err := l.save(); err != nil {
			return "", err
		}
	}
	return "", api.Conflict(api.CodeBaseMoving, "gave up after %d tries: %v", maxRounds, cmp.Or(err, land.ErrBaseMoved)).WithHint("land again")
}

// round merges onto the base as it is now, checks that, and moves the base.
func (l *landing) round(ctx context.Context, work string) (string, error) {
	if err := l.git.Fetch(ctx); err != nil {
		return "", err
	}
	// An earlier life may have moved the base, or have begun a push that arrived only since.
	if commit, err := l.git.Landed(ctx); err != nil || commit != "" {
		return commit, err
	}
	settings, err := l.Config()
	if err != nil {
		return "", err
	}
	repo := session.RepoSettings(settings, l.git.Worktree)
	if l.task.Land.Unreviewed && strings.TrimSpace(repo.Check) == "" {
		return "", api.Invalid(api.CodeNoCheck, "landing without review needs a check, and %s has none", l.git.RepoName()).
			WithHint("set check for the repository in the config, or review the work")
	}
	hasCheck := repo.Setup != "" || repo.Check != ""
	candidate := l.saved.Candidate
	if candidate == nil {
		merged, err := l.git.Merge(ctx, work)
		if err != nil {
			return "", err
		}
		candidate = &merged
		if hasCheck {
			if err := l.prepareCheck(ctx, merged, repo); err != nil {
				return "", err
			}
		}
	}
	// Only a fenced worker is refused, and that is about to end.
	_ = l.reporter.Progress(ctx, l.task, api.LandStarted{ID: l.saved.ID})
	if l.saved.Candidate != nil {
		if err := l.check(ctx, settings, repo); err != nil {
			return "", err
		}
	}
	if l.git.URL() != "" {
		return candidate.Commit, l.git.Publish(ctx, *candidate)
	}
	return candidate.Commit, l.git.Move(ctx, *candidate)
}
