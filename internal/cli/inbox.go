package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

func inboxCommand(a *app) *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "List the approvals, questions and alerts that wait for you",
		Long: `List every open approval, question and alert, in full. If Andon can't safely
answer a dialog for you, the list says to use andon attach.`,
		Example: "  andon inbox\n  andon inbox --follow --json | jq .title",
		Args:    exactArgs(),
		RunE:    a.run(func(ctx context.Context, _ []string) error { return runInbox(ctx, a, follow) }),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing them as they open and close")
	return cmd
}

func runInbox(ctx context.Context, a *app, follow bool) error {
	if err := a.connect(); err != nil {
		return err
	}
	before, err := a.core.SessionPage(ctx, "", 1) // Get a cursor first, so that no event is missed between the list and the log.
	if err != nil {
		return err
	}
	open, err := a.core.Escalations(ctx, api.EscalationOpen)
	if err != nil {
		return err
	}
	switch {
	case a.json && !follow:
		a.out.PrintJSON(open)
		return nil
	case len(open) == 0:
		a.out.Notef("nothing waits for you")
	}
	shown := map[string]api.Escalation{}
	printEscalations(ctx, a, shown, open...)
	if !follow {
		return nil
	}
	return followInbox(ctx, a, before.Cursor, shown)
}

func followInbox(ctx context.Context, a *app, cursor string, shown map[string]api.Escalation) error {
	for event, err := range a.core.Subscribe(ctx, api.EventQuery{Cursor: cursor, Types: []string{"escalation"}}) {
		if err != nil || a.out.Err() != nil {
			return err
		}
		switch e := event.Payload.(type) {
		case api.EscalationOpened:
			if _, listed := shown[e.ID]; !listed {
				opened := api.Escalation{Request: e.Request, SessionID: event.SessionID, CreatedAt: event.Time, State: api.EscalationOpen}
				printEscalations(ctx, a, shown, opened)
			}
		case api.EscalationClosed:
			if closed, listed := shown[e.ID]; listed {
				delete(shown, e.ID)
				closed.State = e.State
				closed.Answer = e.Answer
				if e.Answer != nil {
					closed.AnsweredBy = event.Actor
				}
				printClosed(a, closed)
			}
		}
	}
	return nil
}

// printEscalations prints escalations (approvals, questions and alerts) in full, because whoever approves one must be
// able to read all that it allows. It adds them to shown.
func printEscalations(ctx context.Context, a *app, shown map[string]api.Escalation, escalations ...api.Escalation) {
	titles := map[string]string{}
	for _, e := range escalations {
		shown[e.ID] = e
		if a.json {
			a.out.PrintJSON(e)
			continue
		}
		if titles[e.SessionID] == "" {
			snapshot, _ := a.core.Snapshot(ctx, e.SessionID) // If this fails, print no title.
			titles[e.SessionID] = snapshot.Session.Title
		}
		a.out.Printf("%s  %s  %s ago  in %s  %s", e.ID, e.Kind, render.Age(time.Since(e.CreatedAt)), e.SessionID, titles[e.SessionID])
		for _, line := range render.EscalationLines(e) {
			a.out.Printf("%s", strings.TrimRight("    "+line, " "))
		}
		a.out.Printf("")
	}
}

// printOpenEscalations prints on stderr what a session is waiting for, and how to answer.
func printOpenEscalations(a *app, snapshot api.Snapshot) {
	for _, e := range snapshot.Escalations {
		if e.State == api.EscalationOpen {
			a.out.Notef("%s waits for you: %s\n%s", e.SessionID, e.Title, render.EscalationHint(e))
		}
	}
}

func printClosed(a *app, e api.Escalation) {
	if a.json {
		a.out.PrintJSON(e)
		return
	}
	what := e.Title
	if e.Subject != nil {
		what = e.Subject.Target
	}
	a.out.Printf("%s  %s  %s", e.ID, render.EscalationOutcome(e.Request, e.Answer), render.Excerpt(what))
}
