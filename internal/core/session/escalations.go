package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// escalate opens an escalation: an approval, a question or an alert that waits for a person. If an approval
// rule or the session's settings already allow a tool call, escalate approves the call at once instead.
func (c Change) escalate(request api.Request, rules []api.Rule) Change {
	s := c.next
	request.Options = append([]string{}, request.Options...)
	rule := slices.IndexFunc(rules, func(r api.Rule) bool { return ruleAllows(r, s.Session, request) })
	if request.Kind == api.Approval && !request.InTerminal && (rule >= 0 || s.Approvals == api.AutoApprove) {
		allowed := api.ToolAllowed{Request: request}
		if rule >= 0 {
			allowed.RuleID = rules[rule].ID
		}
		return c.record(allowed).instruct(api.Instruction{Answer: &api.AnswerTo{EscalationID: request.ID, Answer: api.Answer{Decision: api.Approve}}})
	}
	c = c.record(api.EscalationOpened{Request: request})
	// The holder reports the next status, once it has the answer.
	if request.Kind != api.Alert && s.Status != api.Prompting {
		c = c.record(api.StatusChanged{Status: api.Prompting, Guessed: request.Cause == api.CauseDialog})
	}
	return c
}

// ruleAllows reports whether an approval rule covers a request of a session.
func ruleAllows(rule api.Rule, s api.Session, request api.Request) bool {
	inScope := rule.SessionID == s.ID || rule.Scope == api.RepoScope && rule.Repo == s.Repo
	return inScope && request.Subject != nil && *request.Subject == rule.Subject
}

// Respond answers one of the session's escalations. Only the first answer is accepted.
// newID is used for the approval rule or the message that the response may create.
func (s Session) Respond(escalation api.Escalation, response api.Response, newID string) (Change, error) {
	switch escalation.State {
	case api.EscalationAnswered:
		return Change{}, api.Conflict(api.CodeAlreadyAnswered, "%s has answered this already", escalation.AnsweredBy)
	case api.EscalationWithdrawn:
		return Change{}, api.Conflict(api.CodeWithdrawn, "this no longer needs an answer")
	case api.EscalationOpen:
	}
	response, err := withChoices(escalation.Request, response)
	if err != nil {
		return Change{}, err
	}
	if err := validateResponse(escalation.Request, response); err != nil {
		return Change{}, err
	}
	change := s.Record(api.EscalationClosed{ID: escalation.ID, State: api.EscalationAnswered, Answer: &response.Answer})
	if response.Always != "" {
		change = change.record(api.RuleAdded{Rule: api.Rule{
			ID: newID, Scope: response.Always, SessionID: s.ID, Repo: s.Repo, Subject: *escalation.Subject,
		}})
	}
	if escalation.Feedback != "" && response.Decision == api.Approve {
		return change.sendComposed(newID, strings.TrimSpace(escalation.Feedback+"\n\n"+response.Text))
	}
	if escalation.Kind == api.Approval && response.Decision == api.Approve {
		change = change.sendNote(escalation.ID, response.Text)
	}
	if escalation.Kind != api.Alert {
		change = change.instruct(api.Instruction{Answer: &api.AnswerTo{EscalationID: escalation.ID, Answer: response.Answer}})
	}
	return change.advance(), nil
}

// sendNote sends an approval's note as a message, because the agents' protocols have no field for such a note.
// The message is queued before the answer, so that the agent has it when the tool finishes.
func (c Change) sendNote(escalationID, note string) Change {
	note = strings.TrimSpace(StripControls(note))
	if note == "" {
		return c
	}
	text := "I approved that tool call, with this note: " + note
	return c.record(api.MessageCreated{ID: api.NoteID(escalationID), Role: api.RoleUser, Text: text, Steer: true, Composed: true}).advanceConversation()
}

// withChoices returns the response with the chosen options added to its text.
func withChoices(request api.Request, r api.Response) (api.Response, error) {
	if len(r.Choices) == 0 {
		return r, nil
	}
	if r.Decision != api.Reply {
		return r, api.Invalid(api.CodeBadResponse, "only an answer has choices")
	}
	var parts []string
	for _, choice := range r.Choices {
		if !slices.Contains(request.Options, choice) {
			return r, api.Invalid(api.CodeBadResponse, "%.60q is not one of the question's options", choice).
				WithHint("choose from %q, or answer in your own words", request.Options)
		}
		if !slices.Contains(parts, choice) {
			parts = append(parts, choice)
		}
	}
	if len(parts) > 1 && !request.Multiple {
		return r, api.Invalid(api.CodeBadResponse, "the question takes only one of its options")
	}
	if own := strings.TrimSpace(r.Text); own != "" {
		parts = append(parts, own)
	}
	r.Text = strings.Join(parts, ", ")
	return r, nil
}

func validateResponse(request api.Request, r api.Response) error {
	refuse := func(why string) error { return api.Invalid(api.CodeBadResponse, "%s", why) }
	switch {
	case len(r.Text) > api.MaxText:
		return api.TooLarge("the text has %d bytes, and the limit is %d", len(r.Text), api.MaxText)
	case r.Always != "" && (r.Decision != api.Approve || request.Kind != api.Approval || request.Subject == nil):
		return refuse("only an approval with a subject can be allowed always")
	case request.Kind == api.Alert || request.InTerminal:
		return nil
	case request.Kind == api.Approval && r.Decision == api.Reply:
		return refuse("an approval is approved or denied")
	case request.Kind == api.Question && r.Decision == api.Approve:
		return refuse("a question is answered or denied")
	case r.Decision == api.Reply && strings.TrimSpace(r.Text) == "":
		return refuse("the answer is empty")
	}
	return nil
}

// withdraw closes the matching open escalations without an answer.
func (c Change) withdraw(matches func(api.Waiting) bool) Change {
	for _, waiting := range c.next.Waiting {
		if matches(waiting) {
			c = c.record(api.EscalationClosed{ID: waiting.ID, State: api.EscalationWithdrawn})
		}
	}
	return c
}

func anyEscalation(api.Waiting) bool { return true }

func causedBy(cause api.Cause) func(api.Waiting) bool {
	return func(w api.Waiting) bool { return w.Cause == cause }
}

// alertFailure opens an alert about a failure.
func (c Change) alertFailure(title, detail string) Change {
	return c.raiseAlert(api.Request{Cause: api.CauseFailed, Title: title, Detail: detail})
}

// raiseAlert opens an alert, and withdraws any earlier one with the same cause.
func (c Change) raiseAlert(alert api.Request) Change {
	// The id comes from a counter, because rules must not use randomness.
	alert.ID = fmt.Sprintf("%s-%d", c.next.ID, c.next.Alerts+1)
	alert.Kind = api.Alert
	return c.withdraw(causedBy(alert.Cause)).escalate(alert, nil)
}

// alertOnBadEnd opens an alert if a run ended in a way that needs attention. A shell gets an alert
// only if it could not start, because its exit code only repeats the exit code of its last command.
func (c Change) alertOnBadEnd(ended api.SessionEnded) Change {
	switch {
	case ended.Reason == api.Failed:
		return c.alertFailure("The session failed", ended.Error)
	case c.next.Agent == api.DefaultAgent:
		return c
	case ended.Reason == api.Lost:
		return c.alertFailure("The session was lost", cmp.Or(ended.Error, "Its terminal vanished, as in a reboot. Its work is kept, and it can be resumed."))
	case ended.Reason == api.Exited && ended.ExitCode != nil && (*ended.ExitCode != 0 || ended.Error != ""):
		return c.alertFailure(fmt.Sprintf("Exited with %d", *ended.ExitCode), ended.Error)
	case ended.Reason == api.Exited && c.next.Dispatched && c.next.Landing == nil && c.next.Changes.Files == 0:
		// The alert keeps the session counted as in progress. Otherwise an
		// agent that does nothing would be started on every bead of the backlog.
		return c.alertFailure("Exited with nothing to land", "Resume the session, or remove it to have its bead dispatched again.")
	}
	return c
}
