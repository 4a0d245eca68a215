// Package check runs a repo's check, the configured command that must pass before work lands. The check runs after the
// repo's setup command, in a trial checkout, which is a temporary checkout of the commit to be tested. The worker's
// features for landings and races both use this package. Start reading at Run.
package check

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

// MaxRounds is the most times that Repeat tries a check. Each try is called a round.
const MaxRounds = 5

// script runs the setup and the check in one run, so that the check can use any server that the setup has started.
const script = `/bin/sh -c "$1" || { code=$?; echo "The setup failed."; exit $code; }; exec /bin/sh -c "$2"`

// ErrLost means that a check ended without a result, for example because its machine restarted.
var ErrLost = errors.New("the check was lost")

// Check describes one round of a check.
type Check struct {
	// ID is the id under which the runtime runs the check. Round is used as the number of that run.
	ID    string
	Round int
	// Dir is the trial checkout.
	Dir     string
	LogFile string

	// Task and Created are for building the session's environment.
	Task     api.Task
	Created  api.SessionCreated
	Settings config.Config
	Repo     config.Repo
}

// Result is the outcome of a check that ran to its end.
type Result struct {
	Passed bool
	// Output is the end of the check's output with the secrets hidden. For a failure, it also says how the check ended.
	Output string
}

// Rounds is the progress of a check, which its caller keeps on disk.
type Rounds interface {
	// Round returns the number of the current round. The first is 1.
	Round() int
	// NextRound raises the number, and forgets the current round's checkout.
	NextRound() error
}

// Repeat calls attempt for the current round, and moves to the next round for as long as attempt returns
// ErrLost or one of alsoRetry. It returns the last error, and whether it gave up because it
// had used all MaxRounds rounds.
func Repeat(rounds Rounds, attempt func() error, alsoRetry ...error) (gaveUp bool, err error) {
	for rounds.Round() <= MaxRounds {
		err = attempt()
		isCause := func(target error) bool { return errors.Is(err, target) }
		if !isCause(ErrLost) && !slices.ContainsFunc(alsoRetry, isCause) {
			return false, err
		}
		if err := rounds.NextRound(); err != nil {
			return false, err
		}
	}
	return true, err
}

// Run runs a round of a check in the session's runtime, and waits for it. The check outlives the worker,
// and running the same round again only waits for it. A check is not one of the session's jobs, so stopping the
// session does not end the check.
func Run(ctx context.Context, machine *session.Machine, s *session.Session, c Check) (Result, error) {
	rec := s.Record()
	rt, err := machine.Runtime(rec.Runtime)
	if err != nil {
		return Result{}, err
	}
	rec.Dir = c.Dir
	// The check gets a port of its own, because the session's dev server may be using the session's port.
	rec.Port, err = machine.Ports.Reserve(c.ID, 0)
	if err != nil {
		return Result{}, err
	}
	defer machine.Ports.Release(c.ID)

	request := session.SpecRequest{Task: c.Task, Created: c.Created, Record: rec, Runtime: rt, Settings: c.Settings}
	spec, secrets, err := machine.CommandSpec(request, session.Command{
		Argv:       []string{"/bin/sh", "-c", script, "check", c.Repo.Setup, c.Repo.Check},
		Run:        c.Round,
		OutputFile: c.LogFile,
		Timeout:    cmp.Or(time.Duration(c.Repo.CheckLimitSeconds)*time.Second, api.CheckTimeLimit),
		AtTop:      true,
	})
	if err != nil {
		return Result{}, err
	}
	// The secrets in copied files are read now, because the check may change its copies, and the user may
	// edit the originals while it runs.
	secrets = append(secrets, secret.InCopies(append(rec.Checkout.CopySources(), c.Dir), c.Repo.Copy)...)
	if err := rt.Start(ctx, c.ID, spec); err != nil {
		return Result{}, fmt.Errorf("can't start the check: %w", err)
	}
	last, err := rt.Wait(ctx, c.ID, func(runtime.State) {})
	if err != nil {
		return Result{}, err
	}

	output, err := quoteEnd(c.LogFile, secrets)
	report.LogFailure(ctx, "read a check's output", err, "session", s.ID)
	if err == nil {
		report.LogFailure(ctx, "hide the secrets in a check's output", hideInFile(c.LogFile, secrets), "session", s.ID)
	}
	return resultOf(*last.End, output, c.Dir)
}

func resultOf(end api.SessionEnded, output, dir string) (Result, error) {
	var failure string
	switch {
	case end.Reason == api.Lost:
		return Result{}, ErrLost
	case end.Reason != api.Exited:
		failure = "The check was ended: " + cmp.Or(end.Error, "it was "+string(end.Reason)) + "."
	case *end.ExitCode != 0:
		failure = fmt.Sprintf("It exited with code %d.", *end.ExitCode)
	default:
		return Result{Passed: true, Output: output}, nil
	}
	return Result{Output: strings.TrimSpace(output + "\n" + failure + "\n" + create.VirtualenvNotice(dir))}, nil
}

// CleanUp removes all processes and files that a check's runs have left, except the log file.
func CleanUp(ctx context.Context, machine *session.Machine, s *session.Session, id string) error {
	folder := machine.SessionDir(id)
	if _, err := os.Stat(folder); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	rt, err := machine.Runtime(s.Record().Runtime)
	if err != nil {
		return err
	}
	if err := rt.Destroy(ctx, id); err != nil {
		return err
	}
	return os.RemoveAll(folder)
}
