package session

import (
	"strings"
	"unicode"

	"github.com/andon/andon/api"
)

// cancelledMessage is the error of a message that was dropped by a cancel.
const cancelledMessage = "cancelled"

// Send records a message. It waits in the outbox until the session's program is running.
func (s Session) Send(messageID string, message api.NewMessage) (Change, error) {
	if err := validateMessage(message.Text); err != nil {
		return Change{}, err
	}
	switch {
	case s.Status == api.Ended:
		return Change{}, ErrEnded
	case s.Launched && !s.Can(api.CanInput):
		return Change{}, api.Unsupported("the %s runtime takes no input", s.Runtime)
	}
	return s.Record(api.MessageCreated{ID: messageID, Role: api.RoleUser, Text: message.Text, Steer: message.Steer}).advance(), nil
}

func validateMessage(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return api.Invalid(api.CodeEmptyMessage, "the message is empty")
	case len(text) > api.MaxText:
		return api.TooLarge("the message has %d bytes, and the limit is %d", len(text), api.MaxText).
			WithHint("put the text in a file, and name the file")
	case strings.Contains(text, api.PasteEnd):
		return api.Invalid(api.CodeBadText, "the message holds ESC [201~, which would end its paste early and type the rest as keys")
	}
	return nil
}

// sendComposed sends the agent a message that Andon wrote. It resumes a session that has ended.
func (c Change) sendComposed(messageID, text string) (Change, error) {
	if c.next.IsPlain() {
		return Change{}, api.Conflict(api.CodeNoAgent, "the session runs a shell or a plain command, which would run the text")
	}
	if c.next.Status == api.Ended {
		resumed, err := c.next.Resume()
		if err != nil {
			return Change{}, err
		}
		c = c.merge(resumed)
	}
	text = StripControls(text)
	if err := validateMessage(text); err != nil {
		return Change{}, err
	}
	return c.record(api.MessageCreated{ID: messageID, Role: api.RoleUser, Text: text, Composed: true}).advance(), nil
}

// StripControls removes the control characters that could operate a terminal into which the text is pasted.
func StripControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// advanceConversation dispatches the waiting messages or, if nothing waits, records that the work is finished.
func (c Change) advanceConversation() Change {
	s := c.next
	if s.Stopping || s.Rewinding || !s.Status.Running() {
		return c
	}
	for _, message := range s.Outbox {
		if !message.Dispatched {
			delivery := &api.Delivery{MessageID: message.ID, Steer: message.Steer, Handover: s.isComposed(message)}
			c = c.record(api.MessageDispatched{ID: message.ID}).instruct(api.Instruction{Deliver: delivery})
		}
	}
	// An agent can work between turns, as when it compacts its history.
	working := s.Status == api.Working && !s.StatusGuessed
	if s.ReadyToFinish && !working && len(s.Outbox) == 0 && len(s.Waiting) == 0 {
		finished := api.WorkFinished{Outcome: api.OutcomeCompleted}
		if s.LastTurn != nil {
			finished.Outcome = s.LastTurn.Outcome
		}
		c = c.record(finished)
	}
	return c
}

// isComposed reports whether Andon wrote a message. That includes a bead's brief.
// It also includes a fork's handover (the summary of its origin's conversation),
// which is sent as an ordinary message if the fork's first start failed.
func (s Session) isComposed(message Outgoing) bool {
	isHandover := s.Fork != nil && !s.Fork.History && message.Original != nil
	return message.Composed || isHandover || message.ID == api.BriefID(s.ID)
}

// cancelUndispatched fails the messages that have not left the core. The other
// messages are with the session's holder, which reports what happens to them.
func (c Change) cancelUndispatched() Change {
	for _, message := range c.next.Outbox {
		if !message.Dispatched {
			c = c.record(api.MessageSettled{ID: message.ID, State: api.MessageFailed, Error: cancelledMessage})
		}
	}
	return c
}

// requeueUndelivered records the undelivered messages again. They keep their
// ids, so that each replaces its failed attempt in the conversation.
func (c Change) requeueUndelivered() Change {
	for _, message := range c.next.Undelivered {
		c = c.record(message)
	}
	return c
}
