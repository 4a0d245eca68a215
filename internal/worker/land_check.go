package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git/land"
)

func (l *landing) checkLog() string { return filepath.Join(l.session.Dir, "check.log") }

func (l *landing) prepareCheck(ctx context.Context, candidate land.Candidate, repo config.Repo) error {
	if err := errors.Join(os.RemoveAll(l.checkLog()), l.git.CheckOut(ctx, candidate, repo.Copy)); err != nil {
		return err
	}
	l.saved.Candidate = &candidate
	return l.save()
}

func (l *landing) check(ctx context.Context, settings config.Config, repo config.Repo) error {
	passed, output, err := l.runCheck(ctx, l.session, l.task, settings, checkRun{
		id: l.saved.ID, round: l.saved.Round, dir: l.git.TrialDir(), log: l.checkLog(), session: l.task.Land.Session, repo: repo,
	})
	if err == nil && !passed {
		err = &land.Refusal{Reason: api.LandCheck, Cause: output}
	}
	return err
}
