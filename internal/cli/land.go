package cli

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/render"
)

func landCommand(a *app) *cobra.Command {
	var request api.NewLanding
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "land ID",
		Short: "Check a session's work on the newest base, and merge it",
		Long: `Merge a session's work, committed or not, onto the newest base, run the repo's
check on the result, and move the base if the check passes. The landing
continues if you interrupt.

Wait through any restart of the core, and print the commit or the pull request's
URL. If the work did not land, print the cause with the check's output or the
files, and exit with 1. --dry-run also exits with 1 if the work could not land.
Landing a race's entrant stops the other entrants.`,
		Example:           "  andon land 3f\n  andon land 3f --into release --dry-run\n  andon land 3f --pr",
		Args:              exactArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if dryRun {
			return previewLanding(ctx, a, args[0], request)
		}
		return runLand(ctx, a, args[0], request)
	})
	addLandingFlags(cmd, &request)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the message and files that would land, and a token for --preview")
	return cmd
}

func addLandingFlags(cmd *cobra.Command, request *api.NewLanding) {
	addStrategyFlag(cmd, &request.Strategy)
	flags := cmd.Flags()
	flags.StringVarP(&request.Message, "message", "m", "", "the commit's `text` (default the agent's commit messages, or the title)")
	flags.StringVar(&request.Into, "into", "", "the local `branch` to land on (default the session's base)")
	flags.StringVar(&request.Tree, "tree", "", "land only if the work is still this `tree`, from andon diff --json")
	flags.StringVar(&request.Preview, "preview", "", "land only the change that --dry-run printed this `token` for")
	flags.StringArrayVar(&request.AllowSecrets, "allow-secret", nil, "let this new `file` land although it looks like a secret; repeat it for each")
	flags.BoolVar(&request.PullRequest, "pr", false, "push the branch and open a pull request through gh, and leave the base alone")
}

func runLand(ctx context.Context, a *app, prefix string, request api.NewLanding) error {
	return landAndWait(ctx, a, prefix, func(ctx context.Context, id string) (api.Landing, error) { return a.core.Land(ctx, id, request) })
}

// landAndWait queues a session's landing by calling ask, and waits for the outcome.
func landAndWait(ctx context.Context, a *app, prefix string, ask func(ctx context.Context, id string) (api.Landing, error)) error {
	session, err := a.findSession(ctx, prefix)
	if err != nil {
		return err
	}
	before, err := a.core.Snapshot(ctx, session.ID)
	if err != nil {
		return err
	}
	idempotent := client.WithNonce(ctx, rand.Text())
	landing, err := client.Retry(ctx, func() (api.Landing, error) { return ask(idempotent, session.ID) })
	if err != nil {
		return err
	}
	failed, err := awaitLanding(ctx, a, before, &landing)
	if err != nil {
		return err
	}
	switch {
	case a.json:
		a.out.PrintJSON(landing)
	case failed == nil:
		a.out.Printf("%s  %s", session.ID, render.Landing(landing))
	}
	if failed == nil {
		return nil
	}
	lines := append([]string{render.Landing(landing), failed.Output}, failed.Paths...)
	hint := sendBackHint(ctx, a, session.ID)
	if failed.Reason == api.LandSecrets {
		hint = allowSecretsHint
	}
	return api.Failure(codeLandingFailed, "%s", strings.Join(lines, "\n")).WithHint("%s", hint)
}

// awaitLanding updates landing with its outcome. If the landing failed, it returns the event of that failure. It
// reads the log instead of the session's state, because that state may already describe a later landing.
func awaitLanding(ctx context.Context, a *app, before api.Snapshot, landing *api.Landing) (*api.LandFailed, error) {
	a.out.ShowProgress("waiting for its turn to land on " + landing.Into)
	for event, err := range a.core.Subscribe(ctx, api.EventQuery{SessionID: before.Session.ID, Cursor: before.Cursor, Types: []string{"land"}}) {
		switch e := event.Payload.(type) {
		case nil:
			return nil, err
		case api.LandStarted:
			a.out.ShowProgress("checking it on " + landing.Into)
		case api.LandSucceeded:
			if e.ID == landing.ID {
				landing.State = api.Landed
				landing.Commit = e.Commit
				landing.Failures = 0
				return nil, nil
			}
		case api.PullRequestOpened:
			if e.ID == landing.ID {
				landing.State = api.LandProposed
				landing.URL = e.URL
				landing.Failures = 0
				return nil, nil
			}
		case api.LandFailed:
			if e.ID == landing.ID {
				landing.State = api.LandRefused
				landing.Reason = e.Reason
				landing.Failures++
				return &e, nil
			}
		}
	}
	return nil, ctx.Err()
}

func sendBackHint(ctx context.Context, a *app, id string) string {
	snapshot, _ := a.core.Snapshot(ctx, id) // If this fails, there is no hint.
	for _, e := range snapshot.Escalations {
		if e.State == api.EscalationOpen && e.Cause == api.CauseLanding && e.Feedback != "" {
			return render.EscalationHint(e)
		}
	}
	return ""
}
