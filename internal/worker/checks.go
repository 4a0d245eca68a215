package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/secret"
	"github.com/andon/andon/internal/worker/session"
)

// setUpAndCheck is one run, so that the check finds any server that the setup has started.
const setUpAndCheck = `/bin/sh -c "$1" || { code=$?; echo "The setup failed."; exit $code; }; exec /bin/sh -c "$2"`

var errCheckLost = errors.New("the check was lost")

// checkRun is a repo's setup and check on a trial checkout, for a landing or a race.
type checkRun struct {
	id       string
	round    int
	dir, log string
	session  api.SessionCreated
	repo     config.Repo
}

// runCheck runs it as a job does, under its id and numbered by the round, so it
// outlives us and runs once. It is none of the session's jobs, which a stop would end.
func (w *Worker) runCheck(ctx context.Context, s *session.Session, task api.Task, settings config.Config, check checkRun) (passed bool, output string, _ error) {
	rec, _ := s.Current()
	r, err := w.machine.Runtime(rec.Runtime)
	if err != nil {
		return false, "", err
	}
	// The session's own port may have its dev server on it.
	rec.Port, err = w.machine.Ports.Reserve(check.id, 0)
	if err != nil {
		return false, "", err
	}
	defer w.machine.Ports.Release(check.id)
	rec.Dir = check.dir
	limit := cmp.Or(time.Duration(check.repo.CheckLimitSeconds)*time.Second, api.CheckTimeLimit)
	request := session.SpecRequest{Task: task, Created: check.session, Record: rec, Runtime: r, Settings: settings}
	argv := []string{"/bin/sh", "-c", setUpAndCheck, "check", check.repo.Setup, check.repo.Check}
	spec, secrets, err := w.machine.CommandSpec(request, session.Command{Argv: argv, Run: check.round, OutputFile: check.log, Timeout: limit, AtTop: true})
	if err != nil {
		return false, "", err
	}
	// The check may change or delete its copies, and the user may edit the originals while it runs.
	hidden := slices.Concat(secrets,
		secret.InCopies(append(rec.Checkout.CopySources(), check.dir), check.repo.Copy))
	if err := r.Start(ctx, check.id, spec); err != nil {
		return false, "", fmt.Errorf("can't start the check: %w", err)
	}
	last, err := r.Wait(ctx, check.id, func(runtime.State) {})
	if err != nil {
		return false, "", err
	}

	output, err = quoteEnd(check.log, hidden)
	report.LogFailure(ctx, "read a check's output", err, "session", s.ID)
	if err == nil {
		report.LogFailure(ctx, "hide the secrets in a check's output", hideInFile(check.log, hidden), "session", s.ID)
	}

	var failure string
	switch end := last.End; {
	case end.Reason == api.Lost:
		return false, "", errCheckLost
	case end.Reason != api.Exited:
		failure = "The check was ended: " + cmp.Or(end.Error, "it was "+string(end.Reason)) + "."
	case *end.ExitCode != 0:
		failure = fmt.Sprintf("It exited with code %d.", *end.ExitCode)
	}
	if failure != "" {
		failure += "\n" + create.VirtualenvNotice(check.dir)
	}
	return failure == "", strings.TrimSpace(output + "\n" + failure), nil
}

// endCheck leaves nothing of a check's runs but the output of the last.
func (w *Worker) endCheck(ctx context.Context, s *session.Session, id string) error {
	folder := w.Host.SessionDir(id)
	if _, err := os.Stat(folder); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	rec, _ := s.Current()
	r, err := w.machine.Runtime(rec.Runtime)
	if err != nil {
		return err
	}
	if err := r.Destroy(ctx, id); err != nil {
		return err
	}
	return os.RemoveAll(folder)
}
