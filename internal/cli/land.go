package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

func (a *app) landCommand() *cobra.Command {
	var request api.NewLanding
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "land ID",
		Short: "Check a session's work on the newest base, and merge it",
		Long: `Merge a session's work, committed or not, onto the newest base, run the repo's
check on the result, and move the base if that passes. It waits, through any
restart of the core, and prints the commit. The landing goes on if you interrupt.`,
		Example:           "  andon land 3f\n  andon land 3f --into release --dry-run\n  andon land 3f --pr",
		Args:              exactly(aSession),
		ValidArgsFunction: a.completeID,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if dryRun {
			return a.previewLanding(ctx, args[0], request)
		}
		return a.land(ctx, args[0], request)
	})
	addLandingFlags(cmd, &request)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show what would land, and change nothing")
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
	flags.BoolVar(&request.PullRequest, "pr", false, "push the branch and open a pull request through gh instead")
}

var strategies = []string{string(api.Squash), string(api.Merge), string(api.Rebase)}

type strategyValue api.Strategy

func (v *strategyValue) String() string { return string(*v) }
func (*strategyValue) Type() string     { return "name" }

func (v *strategyValue) Set(name string) error {
	if !slices.Contains(strategies, name) {
		return errors.New("use squash, merge or rebase")
	}
	*v = strategyValue(name)
	return nil
}

func addStrategyFlag(cmd *cobra.Command, strategy *api.Strategy) {
	cmd.Flags().Var((*strategyValue)(strategy), "strategy", "how work joins the base: squash (the default), merge or rebase")
	completeFlag(cmd, "strategy", choices(strategies...))
}

func (a *app) land(ctx context.Context, prefix string, request api.NewLanding) error {
	return a.landBy(ctx, prefix, func(ctx context.Context, id string) (api.Landing, error) { return a.core.Land(ctx, id, request) })
}

// landBy queues a session's landing with ask, and waits for the outcome.
func (a *app) landBy(ctx context.Context, prefix string, ask func(ctx context.Context, id string) (api.Landing, error)) error {
	session, err := a.find(ctx, prefix)
	if err != nil {
		return err
	}
	before, err := a.core.Snapshot(ctx, session.ID)
	if err != nil {
		return err
	}
	once := client.WithNonce(ctx, rand.Text())
	landing, err := client.Retry(ctx, func() (api.Landing, error) { return ask(once, session.ID) })
	if err != nil {
		return err
	}
	failed, err := a.awaitLanding(ctx, before, &landing)
	switch {
	case err != nil:
		return err
	case a.json:
		a.printJSON(landing)
	case failed == nil:
		a.printf("%s  %s", session.ID, landingText(landing))
	}
	if failed == nil {
		return nil
	}
	lines := append([]string{landingText(landing), failed.Output}, failed.Paths...)
	hint := a.sendBackHint(ctx, session.ID)
	if failed.Reason == api.LandSecrets {
		hint = allowSecretsHint
	}
	return errors.New(strings.Join(append(lines, hint), "\n"))
}

// awaitLanding takes the outcome from the log, because by the time that the session is read it may be landing again.
func (a *app) awaitLanding(ctx context.Context, before api.Snapshot, landing *api.Landing) (*api.LandFailed, error) {
	a.progress.show("waiting for its turn to land on " + landing.Into)
	for event, err := range a.core.Subscribe(ctx, api.EventQuery{SessionID: before.Session.ID, Cursor: before.Cursor, Types: []string{"land"}}) {
		switch e := event.Payload.(type) {
		case nil:
			return nil, err
		case api.LandStarted:
			a.progress.show("checking it on " + landing.Into)
		case api.LandSucceeded:
			if e.ID == landing.ID {
				landing.State, landing.Commit, landing.Failures = api.Landed, e.Commit, 0
				return nil, nil
			}
		case api.PullRequestOpened:
			if e.ID == landing.ID {
				landing.State, landing.URL, landing.Failures = api.LandProposed, e.URL, 0
				return nil, nil
			}
		case api.LandFailed:
			if e.ID == landing.ID {
				landing.State, landing.Reason, landing.Failures = api.LandRefused, e.Reason, landing.Failures+1
				return &e, nil
			}
		}
	}
	return nil, ctx.Err()
}

func (a *app) sendBackHint(ctx context.Context, id string) string {
	snapshot, _ := a.core.Snapshot(ctx, id) // The failure is worth telling without the hint.
	for _, e := range snapshot.Escalations {
		if e.State == api.EscalationOpen && e.Cause == api.CauseLanding && e.Feedback != "" {
			return nextStep(e)
		}
	}
	return ""
}

func landingText(l api.Landing) string {
	switch l.State {
	case api.LandQueued:
		return "queued to land on " + l.Into
	case api.LandChecking:
		return "being checked on " + l.Into
	case api.Landed:
		return fmt.Sprintf("landed on %s as %.12s", l.Into, l.Commit)
	case api.LandProposed:
		return "proposed in " + l.URL
	case api.LandRefused:
	}
	return "did not land: " + landFailureText(l.Reason, l.Into)
}

func landFailureText(reason api.LandFailure, into string) string {
	switch reason {
	case api.LandConflict:
		return "it conflicts with " + into
	case api.LandCheck:
		return "the check failed"
	case api.LandDirtyBase:
		return "a checkout of " + into + " has changes in the way"
	case api.LandChanged:
		return "the work has changed since it was reviewed"
	case api.LandSecrets:
		return "new files look like secrets"
	case api.LandEmpty:
		return "there is nothing to land"
	case api.LandError:
	}
	return "an error stopped it"
}

// clashLines words a conflict forecast, a line for each other side.
func clashLines(clashes []api.Clash) (lines []string) {
	for _, clash := range clashes {
		lines = append(lines, fmt.Sprintf("with %s in %s", clashSide(clash), excerpt(strings.Join(clash.Paths, ", "))))
	}
	return lines
}

func clashSide(clash api.Clash) string {
	if clash.SessionID == "" {
		return "base"
	}
	return clash.SessionID
}
