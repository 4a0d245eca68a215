package cli

import (
	"context"
	"crypto/rand"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/lib/retry"
)

// While a job prints nothing, the interval between reads of its output grows from the first of these to the second.
const (
	minJobPollInterval = 5 * time.Millisecond
	maxJobPollInterval = 250 * time.Millisecond
)

func execCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec ID {SCRIPT | -- COMMAND...}",
		Short: "Run a command in a session's worktree, and exit with its code",
		Long: `Run a command in a session's worktree and environment, and exit with its code. A
single argument with no -- is run by sh -c. The session may have ended.

The command has no terminal and no stdin, and may run for an hour. Its stdout
and stderr are both printed on stdout, as UTF-8 text. It runs exactly once, and
continues if the core restarts or you interrupt. Stopping the session ends it.`,
		Example: `  andon exec 3f -- go test ./...
  andon exec 3f 'git log --oneline | head'`,
		Args:              requiredArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
	}
	suggestDoubleDash(cmd)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		command := args[1:]
		switch dash := cmd.ArgsLenAtDash(); {
		case len(command) == 0:
			return usageError("there is nothing to run: give a script, or a command after --")
		case len(command) == 1 && dash < 0:
			command = []string{"/bin/sh", "-c", command[0]}
		}
		return runExec(ctx, a, args[0], command)
	})
	return cmd
}

func runExec(ctx context.Context, a *app, prefix string, command []string) error {
	session, err := a.findSession(ctx, prefix)
	if err != nil {
		return err
	}
	idempotent := client.WithNonce(ctx, rand.Text())
	job, err := client.Retry(ctx, func() (api.Job, error) { return a.core.StartJob(idempotent, session.ID, api.NewJob{Command: command}) })
	if err != nil {
		return err
	}
	job, err = followJob(ctx, a, job)
	if err != nil {
		return err
	}
	if job.ExitCode == nil {
		return api.Failure(codeCommandFailed, "the command failed: %s", job.Error)
	}
	return exitCode(*job.ExitCode).unlessZero()
}

// followJob prints a job's output as it arrives, and returns the job once it has ended.
func followJob(ctx context.Context, a *app, job api.Job) (api.Job, error) {
	var coreIsAway bool
	read := func() (api.Job, error) {
		next, err := a.core.Job(ctx, job.SessionID, job.ID, job.Next)
		if client.Temporary(err) && !coreIsAway {
			a.core.OnOutage(err)
		}
		coreIsAway = client.Temporary(err)
		return next, err
	}
	waits := retry.Policy{First: minJobPollInterval, Max: maxJobPollInterval}.Backoff()
	for a.out.Err() == nil {
		next, err := client.Retry(ctx, read)
		if err != nil {
			return job, err
		}
		job = next
		done := job.Output == "" && job.State != api.JobRunning
		if !a.json {
			_, _ = io.WriteString(a.out.Stdout(), job.Output) // a.out.Err reports a failure
		} else if job.Output != "" || done {
			a.out.PrintJSON(job)
		}
		if done {
			break
		}
		if job.Output == "" {
			waits.Wait(ctx)
		} else {
			waits.Reset()
		}
	}
	return job, a.out.Err()
}
