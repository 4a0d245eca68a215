package session

import (
	"strings"

	"github.com/andon/andon/api"
)

// ErrEnded refuses what only a live session can do.
var ErrEnded = api.Conflict(api.CodeSessionEnded, "the session has ended").WithHint("resume it first")

// Send records a message. It waits in the outbox until the program is up.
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
	return s.Record(api.MessageCreated{ID: messageID, Role: api.RoleUser, Text: message.Text, Steer: message.Steer}).proceed(), nil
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

// Cancel ends the current turn. Queued messages go with it, because they were
// written for a turn that will not finish.
func (s Session) Cancel() (Change, error) {
	switch {
	case s.Status == api.Ended:
		return Change{}, ErrEnded
	case s.Status == api.Queued, s.Status == api.Starting, s.Status == api.Unreachable && s.LastHeard.Status == api.Starting:
		change := s.Record()
		if len(s.Outbox) > 0 {
			change = change.record(api.TurnCancelled{}) // so that a resume does not send them
		}
		stop, err := change.next.Stop()
		return change.and(stop), err
	case !s.Can(api.CanInput):
		return Change{}, api.Unsupported("the %s runtime takes no input", s.Runtime).WithHint("stop the session instead")
	}
	return s.Record(api.TurnCancelled{}).dropQueued("cancelled").instruct(api.Instruction{Cancel: true}), nil
}

// Stop ends the session's process and all of its children.
func (s Session) Stop() (Change, error) {
	switch s.Status {
	case api.Ended:
		return Change{}, api.Conflict(api.CodeSessionEnded, "the session has already ended")
	case api.Queued:
		return s.Record().end(api.SessionEnded{Reason: api.Stopped}), nil
	default:
		return s.Record(api.StopRequested{}).then(api.Work{Stop: &struct{}{}}), nil
	}
}

// Resume starts an ended session again. Its first prompt is sent only if it never arrived.
func (s Session) Resume() (Change, error) {
	if s.Status != api.Ended {
		return Change{}, api.Conflict(api.CodeSessionLive, "the session has not ended")
	}
	if s.Rewinding {
		return Change{}, errRewinding
	}
	change := s.Record().withdraw(func(api.Waiting) bool { return true }).record(api.SessionResumed{})
	return change.requeueUndelivered().start(), nil
}

// Configure changes a session's settings. Turning approvals to auto leaves
// the open ones to the human who has yet to see them.
func (s Session) Configure(settings api.Settings) (Change, error) {
	switch {
	case settings == api.Settings{}:
		return Change{}, api.Invalid(api.CodeNoSettings, "there is nothing to change").WithHint("give a model, approvals, a budget above 0, or no_budget")
	case !s.HasLaunched && s.Status == api.Ended:
		return Change{}, api.Conflict(api.CodeNotStarted, "the session ended before it started").WithHint("resume it first")
	case !s.HasLaunched || s.Status != api.Ended && !s.Launched:
		return Change{}, api.Conflict(api.CodeNotStarted, "the session has not started").WithHint("try again once it has")
	}
	if err := settings.Check(s.Agent, s.Capabilities); err != nil {
		return Change{}, err
	}
	change := s.Record(api.SessionConfigured{Settings: settings})
	if s.Status != api.Ended {
		change = change.instruct(api.Instruction{Configure: &settings})
	} else if settings.Model != "" && settings.Model != s.Model {
		// A resume starts the agent with this model. It may be unable to start with the old one.
		change = change.record(api.ModelChanged{Model: settings.Model})
	}
	return change, nil
}

// StartJob runs a command in the session's worktree, whether or not its agent still runs.
func (s Session) StartJob(jobID string, command api.Command) (Change, error) {
	switch {
	case len(command) == 0 || command[0] == "" || hasNUL(command...):
		return Change{}, api.Invalid(api.CodeBadCommand, "the command is empty, or holds a NUL character")
	case s.Status == api.Ended && !s.HasLaunched:
		return Change{}, api.Conflict(api.CodeNotStarted, "the session ended before it started")
	}
	job := api.JobStarted{ID: jobID, Command: command}
	return s.Record(job).then(api.Work{Job: &api.JobWork{JobStarted: job, Session: s.Spec}}), nil
}

// Remove asks the session's worker to give up its files. Only the worker can
// tell whether that would lose work.
func (s Session) Remove(options api.RemoveOptions) (Change, error) {
	switch {
	case s.Status != api.Ended:
		return Change{}, api.Conflict(api.CodeSessionLive, "the session has not ended").WithHint("stop it first")
	case s.Landing.UnderWay():
		return Change{}, api.Conflict(api.CodeAlreadyLanding, "the session is landing").WithHint("wait for that to end")
	case s.Rewinding:
		return Change{}, errRewinding
	case s.Entrant.Checking != "":
		return Change{}, api.Conflict(api.CodeBeingChecked, "the repo's check is running on the session's work").WithHint("wait for that to end")
	case s.Worker == "":
		return s.Record().remove(api.SessionRemoved{}), nil
	}
	return s.Record(api.RemovalRequested{RemoveOptions: options}).then(api.Work{Remove: &options}), nil
}

// Abandon removes a session whose worker will never be back, and answers for what that left undone.
func (s Session) Abandon() Change {
	const why = "its worker was forgotten"
	change := s.Record()
	if s.Landing.UnderWay() {
		change = change.record(api.LandFailed{ID: s.Landing.ID, Reason: api.LandError, Output: why + ", so it is not known whether the base has moved"})
	}
	if s.Status != api.Ended {
		change = change.end(api.SessionEnded{Reason: api.Lost, Error: why})
	}
	if s.Entrant.Checking != "" {
		change = change.record(api.CheckFinished{ID: s.Entrant.Checking, Passed: new(false), Output: why})
	}
	change.Tasks = nil
	return change.remove(api.SessionRemoved{})
}
