package render

import (
	"fmt"
	"strings"

	"github.com/andon/andon/api"
)

// Request describes in one line what an escalation asks for.
func Request(r api.Request) string {
	if r.Subject != nil {
		return Excerpt(Subject(*r.Subject))
	}
	return Excerpt(r.Title)
}

// EscalationLines returns the full text of an escalation, with its options.
func EscalationLines(e api.Escalation) (lines []string) {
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
		lines = append(lines, EscalationHint(e))
	}
	return lines
}

// EscalationHint says which command answers an escalation.
func EscalationHint(e api.Escalation) string {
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

// EscalationOutcome says how an escalation was closed. The answer is nil if it was withdrawn.
func EscalationOutcome(request api.Request, answer *api.Answer) string {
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

// RuleTable returns the table of andon rules.
func RuleTable(rules []api.Rule) (t Table) {
	t.Add("ID", "WHERE", "ALLOWS")
	for _, rule := range rules {
		t.Add(rule.ID, ruleScopeText(rule), Subject(rule.Subject))
	}
	return t
}

func ruleScopeText(rule api.Rule) string {
	if rule.Scope == api.RepoScope {
		return "repo " + Path(rule.Repo)
	}
	return "session " + rule.SessionID
}

// Subject returns a tool call as "tool: target".
func Subject(subject api.Subject) string { return subject.Tool + ": " + subject.Target }
