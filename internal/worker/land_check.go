package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/worker/agent"
	"github.com/andon/andon/internal/worker/agent/desk"
	"github.com/andon/andon/internal/worker/git"
	"github.com/andon/andon/internal/worker/runtime"
)

// maxQuotedOutput is how much of a failed check's output goes into the log, and to the agent.
const maxQuotedOutput = 16 << 10

// setUpAndCheck is one run, so that the check finds any server that the setup has started.
const setUpAndCheck = `/bin/sh -c "$1" || { code=$?; echo "The setup failed."; exit $code; }; exec /bin/sh -c "$2"`

var (
	errCheckLost = errors.New("the check was lost")
	unprintable  = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]`)
)

func (l *landing) checkLog() string { return filepath.Join(l.session.dir, "check.log") }

func (l *landing) prepareCheck(ctx context.Context, candidate git.Candidate, repo config.Repo) error {
	if err := errors.Join(os.RemoveAll(l.checkLog()), l.git.CheckOut(ctx, candidate, repo.Copy)); err != nil {
		return err
	}
	l.saved.Candidate = &candidate
	return l.save()
}

// check runs as a job does, under the landing's id and numbered by the round, so
// it outlives us and runs once. It is none of the session's jobs, which a stop would end.
func (l *landing) check(ctx context.Context, settings config.Config, repo config.Repo) error {
	id, work := l.saved.ID, l.task.Land
	rec, _ := l.session.current()
	r, err := l.runtimeNamed(rec.Runtime)
	if err != nil {
		return err
	}
	// The session's own port may have its dev server on it.
	if rec.Port, err = l.ports.reserve(id, 0); err != nil {
		return err
	}
	defer l.ports.release(id)
	rec.Dir = l.git.TrialDir()
	program, _ := agent.For(work.Session, settings) // An agent that has left the config adds no variables.
	env, err := l.environmentOf(l.task, work.Session, program, rec)
	if err != nil {
		return err
	}
	limit := cmp.Or(time.Duration(repo.CheckLimitSeconds)*time.Second, api.CheckTimeLimit)
	spec := jobSpec([]string{"/bin/sh", "-c", setUpAndCheck, "check", repo.Setup, repo.Check}, l.checkLog(), limit)
	spec.Run, spec.Dir, spec.Env, spec.Size = l.saved.Round, rec.Dir, env, work.Session.Size
	if err := l.confine(&spec, r, l.task, work.Session, program, rec); err != nil {
		return err
	}
	if err := r.Start(ctx, id, spec); err != nil {
		return fmt.Errorf("can't start the check: %w", err)
	}
	last, err := r.Wait(ctx, id, func(runtime.State) {})
	if err != nil {
		return err
	}

	var verdict string
	switch end := last.End; {
	case end.Reason == api.Lost:
		return errCheckLost
	case end.Reason != api.Exited:
		verdict = "The check was ended: " + cmp.Or(end.Error, "it was "+string(end.Reason)) + "."
	case *end.ExitCode != 0:
		verdict = fmt.Sprintf("It exited with code %d.", *end.ExitCode)
	default:
		return nil
	}
	output, err := quoteEnd(l.checkLog(), secrets(program.Env, l.task.Env, l.task.Access))
	logFailure(ctx, "read a check's output", err, "session", l.session.id)
	return &git.Refusal{Reason: api.LandCheck, Cause: strings.TrimSpace(output + "\n" + verdict)}
}

// endCheck leaves nothing of the check's runs but the output of the last.
func (l *landing) endCheck(ctx context.Context) error {
	id := l.saved.ID
	folder := l.Host.SessionDir(id)
	if _, err := os.Stat(folder); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	rec, _ := l.session.current()
	r, err := l.runtimeNamed(rec.Runtime)
	if err != nil {
		return err
	}
	if err := r.Destroy(ctx, id); err != nil {
		return err
	}
	return os.RemoveAll(folder)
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
	text := strings.TrimSpace(desk.Hide(unprintable.ReplaceAllString(string(raw), ""), secrets))
	if len(text) > maxQuotedOutput {
		text = "…" + text[len(text)-maxQuotedOutput:]
	}
	return strings.ToValidUTF8(text, ""), err
}
