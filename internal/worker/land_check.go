package worker

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/worker/agent/desk"
	"github.com/andon/andon/internal/worker/git"
	"github.com/andon/andon/internal/worker/pattern"
)

// maxQuotedOutput is how much of a failed check's output goes into the log, and to the agent.
const maxQuotedOutput = 16 << 10

var unprintable = pattern.Lazy(`\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]`)

func (l *landing) checkLog() string { return filepath.Join(l.session.dir, "check.log") }

func (l *landing) prepareCheck(ctx context.Context, candidate git.Candidate, repo config.Repo) error {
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
		err = &git.Refusal{Reason: api.LandCheck, Cause: output}
	}
	return err
}

// quoteEnd gives the end of a file as plain text, without the secrets.
func quoteEnd(path string, secrets []string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	length, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	// Far more is read than is kept, since a secret that the cut splits would not be known.
	raw, err := io.ReadAll(io.NewSectionReader(file, max(length-api.MaxText, 0), api.MaxText))
	text := strings.TrimSpace(desk.Hide(unprintable().ReplaceAllString(string(raw), ""), secrets))
	if len(text) > maxQuotedOutput {
		text = "…" + text[len(text)-maxQuotedOutput:]
	}
	return strings.ToValidUTF8(text, ""), err
}
