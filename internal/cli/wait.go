package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) waitCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait ID...",
		Short: "Wait until sessions end, and exit with their code",
		Long: `Wait until sessions end, through any restart of the core. An idle one has not
ended. The exit code is that of the first one named that did not succeed, 1 if
it has none, or 124 if the time ran out.`,
		Args:              needsID,
		ValidArgsFunction: a.completeIDs,
		RunE: a.run(func(ctx context.Context, args []string) error {
			if timeout < 0 {
				return usageError("--timeout can't be negative")
			}
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}
			err := a.wait(ctx, args)
			if errors.Is(err, context.DeadlineExceeded) {
				a.notef("gave up after %s; the session goes on", timeout)
				return exitCode(exitTimeout)
			}
			return err
		}),
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long, such as 90s or 10m")
	return cmd
}

func (a *app) wait(ctx context.Context, prefixes []string) error {
	sessions, err := a.findAll(ctx, prefixes)
	if err != nil {
		return err
	}
	// All cursors are taken first, so that no end is missed while we wait for another.
	snapshots := make([]api.Snapshot, len(sessions))
	for i, session := range sessions {
		if snapshots[i], err = a.core.Snapshot(ctx, session.ID); err != nil {
			return err
		}
	}
	var code exitCode
	for i, snapshot := range snapshots {
		a.progress.show("waiting for " + snapshot.Session.ID + " to end")
		if err := a.follow(ctx, &snapshot, ended); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		sessions[i] = snapshot.Session
		code = cmp.Or(code, exitCodeOf(sessions[i]))
		if !a.json {
			a.printf("%s  %s", sessions[i].ID, statusText(sessions[i]))
		}
		if sessions[i].EndReason == api.Failed {
			a.notef("%s", sessions[i].Error)
		}
	}
	if a.json {
		a.printJSON(sessions)
	}
	return code.unlessZero()
}
