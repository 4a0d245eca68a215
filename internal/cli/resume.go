package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func resumeCommand(a *app) *cobra.Command {
	var lost bool
	cmd := &cobra.Command{
		Use:               "resume {ID... | --lost}",
		Short:             "Start ended sessions again, in their worktrees",
		Long:              `Start ended sessions again, in their worktrees.`,
		Example:           "  andon resume 3f\n  andon resume --lost",
		Args:              idsOrFlag("--lost", &lost),
		ValidArgsFunction: a.completeIDs,
		RunE:              a.run(func(ctx context.Context, args []string) error { return runResume(ctx, a, args, lost) }),
	}
	cmd.Flags().BoolVar(&lost, "lost", false, "resume every session that was lost, as in a reboot")
	return cmd
}

func runResume(ctx context.Context, a *app, prefixes []string, lost bool) error {
	if _, err := a.ensureCore(ctx, ""); err != nil {
		return err
	}
	sessions, err := a.findSessions(ctx, prefixes)
	if lost {
		sessions, err = a.sessionsWhere(ctx, func(s api.Session) bool { return s.EndReason == api.Lost })
	}
	if err != nil {
		return err
	}
	if len(sessions) == 0 {
		a.out.Notef("no session is lost")
	}
	// Finish each step for all sessions before the next step, so that they start concurrently.
	failures := map[string]error{}
	for _, s := range sessions {
		_, failures[s.ID] = a.core.Resume(ctx, s.ID)
	}
	for _, s := range sessions {
		if failures[s.ID] == nil {
			_, failures[s.ID] = awaitStart(ctx, a, s.ID, isRunningOrWaiting)
		}
	}
	deadline := time.Now().Add(startGracePeriod)
	return forEachSession(a, sessions, func(s api.Session) (api.Session, error) {
		if err := failures[s.ID]; err != nil {
			return s, err
		}
		printNewWarnings(ctx, a, s)
		return confirmStart(ctx, a, s.ID, deadline)
	}, func(api.Session) string { return "resumed" })
}

// printNewWarnings prints the warnings that are newer than before, which is an earlier state of the session. They may
// be about files that could not be restored, for example.
func printNewWarnings(ctx context.Context, a *app, before api.Session) {
	query := api.EventQuery{SessionID: before.ID, Types: []string{"agent.warned"}, Reverse: true, Limit: 10}
	page, _ := a.core.ReadEvents(ctx, query) // If this fails, the warnings are still in the log.
	for _, event := range slices.Backward(page.Events) {
		if warning, ok := event.Payload.(api.AgentWarned); ok && event.Seq > before.Seq {
			a.out.Notef("%s: %s", before.ID, warning.Text)
		}
	}
}
