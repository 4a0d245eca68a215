package session

import "github.com/andon/andon/api"

// ErrEnded refuses a request that needs a live session.
var ErrEnded = api.Conflict(api.CodeSessionEnded, "the session has ended").WithHint("resume it first")

// Cancel interrupts the current turn, or stops a session that is still starting.
// Queued messages are dropped, because they were written for a turn that will not finish.
func (s Session) Cancel() (Change, error) {
	switch {
	case s.Status == api.Ended:
		return Change{}, ErrEnded
	case s.Status == api.Queued, s.Status == api.Starting, s.Status == api.Unreachable && s.PreviousStatus.Status == api.Starting:
		change := s.Record()
		if len(s.Outbox) > 0 {
			change = change.record(api.TurnCancelled{}) // so that a resume does not send the queued messages
		}
		stop, err := change.next.Stop()
		return change.merge(stop), err
	case !s.Can(api.CanInput):
		return Change{}, api.Unsupported("the %s runtime takes no input", s.Runtime).WithHint("stop the session instead")
	}
	return s.Record(api.TurnCancelled{}).cancelUndispatched().instruct(api.Instruction{Cancel: true}), nil
}

// Stop queues the end of the session's process and all of its children. A queued session ends at once.
func (s Session) Stop() (Change, error) {
	switch s.Status {
	case api.Ended:
		return Change{}, api.Conflict(api.CodeSessionEnded, "the session has already ended")
	case api.Queued:
		return s.Record().end(api.SessionEnded{Reason: api.Stopped}), nil
	default:
		return s.Record(api.StopRequested{}).queue(api.Work{Stop: &struct{}{}}), nil
	}
}

// Resume queues a new run of an ended session. Its first prompt is sent again only if it never arrived.
func (s Session) Resume() (Change, error) {
	if s.Status != api.Ended {
		return Change{}, api.Conflict(api.CodeSessionLive, "the session has not ended")
	}
	if s.Rewinding {
		return Change{}, errRewinding
	}
	change := s.Record().withdraw(anyEscalation).record(api.SessionResumed{})
	return change.requeueUndelivered().queueStart(), nil
}

// Configure changes a session's settings. Setting approvals to auto does not
// answer the approvals that are open already: a human must still do that.
func (s Session) Configure(settings api.Settings) (Change, error) {
	switch {
	case settings == api.Settings{}:
		return Change{}, api.Invalid(api.CodeNoSettings, "there is nothing to change").WithHint("give a model, approvals, a budget above 0, or no_budget")
	case !s.EverLaunched && s.Status == api.Ended:
		return Change{}, api.Conflict(api.CodeNotStarted, "the session ended before it started").WithHint("resume it first")
	case !s.EverLaunched || s.Status != api.Ended && !s.Launched:
		return Change{}, api.Conflict(api.CodeNotStarted, "the session has not started").WithHint("try again once it has")
	}
	if err := settings.Check(s.Agent, s.Capabilities); err != nil {
		return Change{}, err
	}
	change := s.Record(api.SessionConfigured{Settings: settings})
	if s.Status != api.Ended {
		change = change.instruct(api.Instruction{Configure: &settings})
	} else if settings.Model != "" && settings.Model != s.Model {
		// A resume must start the agent with the new model, because the old one may be what keeps it from starting.
		change = change.record(api.ModelChanged{Model: settings.Model})
	}
	return change, nil
}

// StartJob queues a command to run in the session's worktree, whether or not the agent still runs.
func (s Session) StartJob(jobID string, command api.Command) (Change, error) {
	switch {
	case len(command) == 0 || command[0] == "" || hasNUL(command...):
		return Change{}, api.Invalid(api.CodeBadCommand, "the command is empty, or holds a NUL character")
	case s.Status == api.Ended && !s.EverLaunched:
		return Change{}, api.Conflict(api.CodeNotStarted, "the session ended before it started")
	}
	job := api.JobStarted{ID: jobID, Command: command}
	return s.Record(job).queue(api.Work{Job: &api.JobWork{JobStarted: job, Session: s.Spec}}), nil
}

// Remove asks the session's worker to delete its files. Only the worker can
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
	return s.Record(api.RemovalRequested{RemoveOptions: options}).queue(api.Work{Remove: &options}), nil
}

// Abandon removes a session whose worker will never return. It first fails whatever that worker left unfinished.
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
