package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

func waitCommand(a *app) *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait ID...",
		Short: "Wait until sessions finish their work, or end",
		Long: `Wait until sessions finish their work or end, through any restart of the core.
Work is finished at andon report done, or when an agent ends its turn with no
message or escalation waiting. A guessed idle status, an approval or a question
does not end the wait.

Right after andon send, it waits for the work that the message starts. A resumed
agent does not continue an interrupted turn until you send it a message.

The first of the named sessions that did not succeed sets the exit code:

  0    The work is finished.
  1    A turn failed or was cancelled, a message was not delivered, or the
       budget is spent. The cause is on stderr.
  N    The session ended, and its program exited with N. A 0 becomes 1 if it
       was stopped or lost, or after one of the failures above.
  124  --timeout ran out.`,
		Example:           "  andon wait 3f && andon land 3f\n  andon wait 3f 8k --timeout 10m",
		Args:              requiredArgs(missingSessionMessage),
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
			err := runWait(ctx, a, args)
			if errors.Is(err, context.DeadlineExceeded) {
				a.out.Notef("gave up after %s; the session goes on", timeout)
				return exitCode(exitTimeout)
			}
			return err
		}),
	}
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this long, such as 90s or 10m")
	return cmd
}

func runWait(ctx context.Context, a *app, prefixes []string) error {
	sessions, err := a.findSessions(ctx, prefixes)
	if err != nil {
		return err
	}
	// Take all snapshots first, so that no session's end is missed during the wait for another.
	snapshots := make([]api.Snapshot, len(sessions))
	for i, session := range sessions {
		snapshots[i], err = a.core.Snapshot(ctx, session.ID)
		if err != nil {
			return err
		}
	}
	var code exitCode
	for i, snapshot := range snapshots {
		progress := "waiting for " + snapshot.Session.ID + " to finish"
		if needsMessage(snapshot) {
			progress += "; it is idle, and needs a message"
		}
		a.out.ShowProgress(progress)
		failure, err := a.core.AwaitWork(ctx, &snapshot)
		if err != nil {
			printOpenEscalations(a, snapshot)
			if needsMessage(snapshot) {
				a.out.Notef("%[1]s is idle, and does nothing until it gets a message\nsend one, such as `andon send %[1]s continue`", snapshot.Session.ID)
			}
			return cmp.Or(ctx.Err(), err)
		}
		sessions[i] = snapshot.Session
		code = cmp.Or(code, printOutcome(a, snapshot.Session, failure))
	}
	if a.json {
		a.out.PrintJSON(sessions)
	}
	return code.unlessZero()
}

// needsMessage reports whether an agent is idle, has had no work since it was started or resumed, and has no queued
// message.
func needsMessage(snapshot api.Snapshot) bool {
	s := snapshot.Session
	queued := slices.ContainsFunc(snapshot.Messages, func(m api.Message) bool { return m.State == api.MessageQueued })
	return s.Status == api.Idle && !s.StatusGuessed && !s.Finished && s.LastTurn == nil && len(s.Waiting) == 0 && !queued
}

func printOutcome(a *app, s api.Session, failure string) (code exitCode) {
	outcome := "finished"
	if failure != "" {
		outcome = "unfinished"
		code = exitFailure
	}
	if isEnded(s) {
		outcome = render.Status(s)
		code = cmp.Or(exitCodeOf(s), code)
	}
	if !a.json {
		a.out.Printf("%s  %s", s.ID, outcome)
	}
	if failure != "" {
		a.out.Notef("%s: %s", s.ID, strings.TrimSpace(failure+"\n"+render.BudgetHint(s)))
	}
	return code
}
