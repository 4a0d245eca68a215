package session

import (
	"strings"

	"github.com/andon/andon/api"
)

// ErrEnded refuses what only a live session can do.
var ErrEnded = api.Conflict(api.CodeSessionEnded, "the session has ended").WithHint("resume it first")

// Send records a message. It waits in the outbox until the program is up.
func (s Session) Send(messageID, text string) (Change, error) {
	if err := validateMessage(text); err != nil {
		return Change{}, err
	}
	switch {
	case s.Status == api.Ended:
		return Change{}, ErrEnded
	case s.Launched && !s.Can(api.CanInput):
		return Change{}, api.Unsupported("the %s runtime takes no input", s.Runtime)
	}
	return s.Record(api.MessageCreated{ID: messageID, Role: api.RoleUser, Text: text}).dispatch(), nil
}

func validateMessage(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return api.Invalid("empty_message", "the message is empty")
	case len(text) > api.MaxText:
		return api.TooLarge("the message has %d bytes, and the limit is %d", len(text), api.MaxText).
			WithHint("put the text in a file, and name the file")
	case strings.Contains(text, api.PasteEnd):
		return api.Invalid("bad_text", "the message holds ESC [201~, which would end its paste early and type the rest as keys")
	}
	return nil
}

// Cancel ends the current turn. Queued messages go with it, because they were
// written for a turn that will not finish.
func (s Session) Cancel() (Change, error) {
	switch {
	case s.Status == api.Ended:
		return Change{}, ErrEnded
	case s.Status == api.Queued, s.Status == api.Starting, s.Status == api.Unreachable && s.LastHeard.Status == api.Starting:
		return s.Stop()
	case !s.Can(api.CanInput):
		return Change{}, api.Unsupported("the %s runtime takes no input", s.Runtime).WithHint("stop the session instead")
	}
	return s.Record(api.TurnCancelled{}).dropQueued("cancelled").then(api.Work{Interrupt: &struct{}{}}), nil
}

// Stop ends the session's process and all of its children.
func (s Session) Stop() (Change, error) {
	switch s.Status {
	case api.Ended:
		return Change{}, api.Conflict(api.CodeSessionEnded, "the session has already ended")
	case api.Queued:
		// Its start task stays in the queue: whoever takes it is refused as stale.
		return s.Record().end(api.SessionEnded{Reason: api.Stopped}), nil
	default:
		return s.Record(api.StopRequested{}).then(api.Work{Stop: &struct{}{}}), nil
	}
}

// Resume starts an ended session again, without its first prompt.
func (s Session) Resume() (Change, error) {
	if s.Status != api.Ended {
		return Change{}, api.Conflict("session_live", "the session has not ended")
	}
	return s.Record(api.SessionResumed{}).then(api.Work{Start: &api.StartWork{SessionCreated: s.Spec}}), nil
}

// Remove asks the session's worker to give up its files. Only the worker can
// tell whether that would lose work.
func (s Session) Remove(options api.RemoveOptions) (Change, error) {
	switch {
	case s.Status != api.Ended:
		return Change{}, api.Conflict("session_live", "the session has not ended").WithHint("stop it first")
	case s.Worker == "":
		return s.Record(api.SessionRemoved{}), nil
	}
	return s.Record(api.RemovalRequested{RemoveOptions: options}).then(api.Work{Remove: &options}), nil
}
