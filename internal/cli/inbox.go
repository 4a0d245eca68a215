package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) inboxCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:     "inbox",
		Short:   "List the approvals, questions and alerts that wait for you",
		Example: "  andon inbox\n  andon inbox --follow --json | jq .title",
		Args:    exactly(),
		RunE:    a.run(func(ctx context.Context, _ []string) error { return a.inbox(ctx, follow) }),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing them as they open and close")
	return cmd
}

func (a *app) inbox(ctx context.Context, follow bool) error {
	if err := a.connect(); err != nil {
		return err
	}
	before, err := a.core.SessionPage(ctx, "", 1) // for its cursor, so that nothing falls between the list and the log
	if err != nil {
		return err
	}
	open, err := a.core.Escalations(ctx, api.EscalationOpen)
	switch {
	case err != nil:
		return err
	case a.json && !follow:
		a.printJSON(open)
		return nil
	case len(open) == 0:
		a.notef("nothing waits for you")
	}
	shown := map[string]api.Escalation{}
	a.printEscalations(ctx, shown, open...)
	if !follow {
		return nil
	}
	return a.followInbox(ctx, before.Cursor, shown)
}

func (a *app) followInbox(ctx context.Context, cursor string, shown map[string]api.Escalation) error {
	for event, err := range a.core.Subscribe(ctx, api.EventQuery{Cursor: cursor, Types: []string{"escalation"}}) {
		if err != nil || a.stdout.err != nil {
			return err
		}
		switch e := event.Payload.(type) {
		case api.EscalationOpened:
			if _, listed := shown[e.ID]; !listed {
				opened := api.Escalation{Request: e.Request, SessionID: event.SessionID, CreatedAt: event.Time, State: api.EscalationOpen}
				a.printEscalations(ctx, shown, opened)
			}
		case api.EscalationClosed:
			if closed, listed := shown[e.ID]; listed {
				delete(shown, e.ID)
				closed.State, closed.Answer = e.State, e.Answer
				if e.Answer != nil {
					closed.AnsweredBy = event.Actor
				}
				a.printClosed(closed)
			}
		}
	}
	return nil
}

// printEscalations cuts nothing short: whoever approves must be able to read all that they allow.
func (a *app) printEscalations(ctx context.Context, shown map[string]api.Escalation, escalations ...api.Escalation) {
	titles := map[string]string{}
	for _, e := range escalations {
		shown[e.ID] = e
		if a.json {
			a.printJSON(e)
			continue
		}
		if titles[e.SessionID] == "" {
			snapshot, _ := a.core.Snapshot(ctx, e.SessionID) // It is worth telling without the title.
			titles[e.SessionID] = snapshot.Session.Title
		}
		a.printf("%s  %s  %s ago  in %s  %s", e.ID, e.Kind, ageText(time.Since(e.CreatedAt)), e.SessionID, titles[e.SessionID])
		for _, line := range requestLines(e) {
			a.printf("%s", strings.TrimRight("    "+line, " "))
		}
		a.printf("")
	}
}

func requestLines(e api.Escalation) (lines []string) {
	if e.Kind != api.Question || !strings.HasPrefix(e.Detail, e.Title) {
		lines = append(lines, e.Title)
	}
	if e.Detail != "" {
		lines = append(lines, strings.Split(e.Detail, "\n")...)
	}
	for _, option := range e.Options {
		lines = append(lines, "- "+option)
	}
	if e.InTerminal || e.Multiple || e.Feedback != "" {
		lines = append(lines, nextStep(e))
	}
	return lines
}

func nextStep(e api.Escalation) string {
	switch {
	case e.InTerminal:
		return fmt.Sprintf("answer it in the terminal: `andon attach %s`", e.SessionID)
	case e.Feedback != "":
		return fmt.Sprintf("`andon approve %s` sends it back to the agent, and `andon deny %[1]s` dismisses it", e.ID)
	case e.Kind == api.Approval:
		return fmt.Sprintf("read it with `andon inbox`, then `andon approve %s` or `andon deny %[1]s`", e.ID)
	case e.Multiple:
		return fmt.Sprintf("choose one or more with `andon answer %s --choose OPTION --choose OPTION`", e.ID)
	case e.Kind == api.Question:
		return fmt.Sprintf("answer it with `andon answer %s TEXT`", e.ID)
	}
	return fmt.Sprintf("look with `andon logs %s` or `andon attach %[1]s`", e.SessionID)
}

// noteWaiting tells of a session that can't go on by itself.
func (a *app) noteWaiting(snapshot api.Snapshot) {
	for _, e := range snapshot.Escalations {
		if e.State == api.EscalationOpen {
			a.notef("%s waits for you: %s\n%s", e.SessionID, e.Title, nextStep(e))
		}
	}
}

func (a *app) printClosed(e api.Escalation) {
	if a.json {
		a.printJSON(e)
		return
	}
	what := e.Title
	if e.Subject != nil {
		what = e.Subject.Target
	}
	a.printf("%s  %s  %s", e.ID, closedText(e.Request, e.Answer), excerpt(what))
}

func closedText(request api.Request, answer *api.Answer) string {
	switch {
	case answer == nil:
		return "withdrawn"
	case request.Feedback != "" && answer.Decision == api.Approve:
		return "sent back to the agent"
	case request.Kind == api.Alert:
		return "dismissed"
	case answer.Decision == api.Approve:
		return "approved"
	case answer.Decision == api.Deny:
		return "denied"
	}
	return "answered"
}
