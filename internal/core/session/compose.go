package session

import "github.com/andon/andon/api"

// tell gives the agent a message of our own wording, and wakes it if it has ended.
func (c Change) tell(messageID, text string) (Change, error) {
	if c.next.IsPlain() {
		return Change{}, api.Conflict(api.CodeNoAgent, "the session runs a shell or a plain command, which would run the text")
	}
	if c.next.Status == api.Ended {
		resumed, err := c.next.Resume()
		if err != nil {
			return Change{}, err
		}
		c = c.and(resumed)
	}
	text = printable(text)
	if err := validateMessage(text); err != nil {
		return Change{}, err
	}
	return c.record(api.MessageCreated{ID: messageID, Role: api.RoleUser, Text: text, Composed: true}).proceed(), nil
}
