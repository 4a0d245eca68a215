package session

import (
	"cmp"
	"slices"

	"github.com/andon/andon/api"
)

// Apply returns the state after an event, and whether the event changed it.
// It never modifies a slice or a pointer's target in place, so earlier copies of the state stay valid.
//
// If a change here alters the result for events that are already stored, raise projectionVersion in package store.
func (s Session) Apply(event api.Event) (Session, bool) {
	// These two come first, because they need the state from before the event.
	trackTurns(&s, event)
	if s.Race != "" {
		trackEntrant(&s, event)
	}
	changed := applyLifecycle(&s, event)
	if !changed {
		changed = applyWorktree(&s, event.Payload)
	}
	if !changed {
		changed = applyConversation(&s, event.Payload)
	}
	if !changed {
		changed = applyLanding(&s, event.Payload)
	}
	if !changed {
		changed = applyTimeline(&s, event)
	}
	if !changed && s.Race != "" {
		changed = applyRace(&s, event.Payload)
	}
	if changed {
		s.Seq = event.Seq
	}
	return s, changed
}

// Each apply function below handles one group of events, and returns false for any other.

func applyLifecycle(s *Session, event api.Event) bool {
	switch e := event.Payload.(type) {
	case api.SessionCreated:
		*s = newSession(event, e)
	case api.SessionWaiting:
		s.QueueReason = e.Reason
	case api.SessionAssigned:
		s.Worker = e.Worker
		s.Status = api.Starting
		s.QueueReason = ""
	case api.SessionPreparing:
		s.Activity = e.Step
	case api.SessionLaunched:
		s.Capabilities = append([]api.Capability{}, e.Capabilities...)
		s.Port = e.Port
		s.Protocol = e.Protocol
		s.Launched = true
		s.EverLaunched = true
	case api.SessionConfigured:
		s.Approvals = cmp.Or(e.Approvals, s.Approvals)
		s.BudgetUSD = cmp.Or(e.BudgetUSD, s.BudgetUSD)
		if e.NoBudget {
			s.BudgetUSD = 0
		}
	case api.StatusChanged:
		s.PreviousStatus = api.StatusChanged{Status: s.Status, Guessed: s.StatusGuessed}
		s.Status, s.StatusGuessed = e.Status, e.Guessed
	case api.StopRequested:
		s.Stopping = true
	case api.SessionEnded:
		s.Status, s.StatusGuessed = api.Ended, false
		s.Stopping = false
		s.ReadyToFinish = false
		s.InTurn = false
		s.Activity = ""
		s.QueueReason = ""
		s.EndedAt = new(event.Time)
		s.EndReason, s.ExitCode, s.Error = e.Reason, e.ExitCode, e.Error
	case api.SessionResumed:
		s.Status = api.Queued
		s.Run++
		s.Launched = false
		s.Finished = false
		s.LastTurn = nil
		s.EndedAt = nil
		s.EndReason, s.ExitCode, s.Error = "", nil, ""
	case api.SessionRemoved:
		s.Removed = true
	default:
		return false
	}
	return true
}

func newSession(event api.Event, e api.SessionCreated) Session {
	var timeline Timeline
	if e.Fork != nil && e.Fork.History {
		timeline = Timeline{Conversation: api.Conversation{Mark: e.Fork.Mark}, NeedsHistoryReset: true}
	}
	return Session{Spec: e, Run: 1, Timeline: timeline, Session: api.Session{
		ID:           event.SessionID,
		Tenant:       event.Tenant,
		Image:        e.Image,
		Labels:       e.Labels,
		Title:        e.Title,
		Agent:        e.Agent,
		Command:      e.Command,
		Protocol:     e.Protocol,
		Runtime:      e.Runtime,
		Repo:         e.Repo,
		Capabilities: []api.Capability{},
		Notices:      []string{},
		CreatedAt:    event.Time,
		Status:       api.Queued,
		Bead:         e.Bead,
		Dispatched:   e.Dispatched,
		Conflicts:    []api.Clash{},
		Waiting:      []api.Waiting{},
		Model:        e.Model,
		Approvals:    e.Approvals,
		BudgetUSD:    e.BudgetUSD,
		MaySpawn:     e.MaySpawn,
		Parent:       e.Parent,
		Fork:         e.Fork,
		Race:         e.Race,
	}}
}

func applyWorktree(s *Session, payload api.Payload) bool {
	switch e := payload.(type) {
	case api.WorktreeCreated:
		s.Repo = e.Repo
		s.Worktree = &e.Worktree
		s.Notices = append([]string{}, e.Notices...)
	case api.RepoMoved:
		s.Repo = e.Repo
	case api.WorktreeChanged:
		s.Changes = e.Changes
	case api.ConflictsChanged:
		s.Conflicts = append([]api.Clash{}, e.Conflicts...)
	case api.BeadAssigned:
		s.Assignment = &e.Assignment
		s.Bead = e.ID
		s.Repo = cmp.Or(e.Repo, s.Repo)
		if s.Spec.Untitled {
			s.Title = cmp.Or(Headline(e.Title), s.Title)
		}
	default:
		return false
	}
	return true
}

func applyConversation(s *Session, payload api.Payload) bool {
	switch e := payload.(type) {
	case api.MessageCreated:
		if e.Role != api.RoleUser {
			return false
		}
		addToOutbox(s, e)
		// If the message never arrives, the work is finished again.
		s.ReadyToFinish = s.ReadyToFinish || s.Finished
		s.Finished = false
	case api.MessageDispatched:
		s.Outbox = s.Outbox.withDispatched(e.ID)
	case api.MessageSettled:
		removeFromOutbox(s, e)
		s.Briefed = s.Briefed || e.ID == api.BriefID(s.ID) && e.State != api.MessageFailed
		s.ReadyToFinish = s.ReadyToFinish && (e.State == api.MessageFailed || e.NoTurn)
	case api.TurnCancelled:
		s.Outbox = s.Outbox.withoutOriginals()
	case api.TurnStarted:
		s.InTurn = true
		s.ReadyToFinish = false
		s.Finished = false
		s.LastTurn = nil
	case api.ToolStarted:
		s.Activity = e.Title
	case api.TurnFinished:
		s.InTurn = false
		s.ReadyToFinish = e.Outcome != api.OutcomeFailed
		s.LastTurn = &e
		s.Activity = ""
	case api.WorkFinished:
		s.ReadyToFinish = false
		s.Finished = true
	case api.UsageAdded:
		s.Usage = s.Usage.Plus(e.Usage)
	case api.ModelChanged:
		s.Model = e.Model
	case api.EscalationOpened:
		s.Waiting = append(slices.Clip(s.Waiting), api.Waiting{ID: e.ID, Kind: e.Kind, Title: e.Title, Cause: e.Cause})
		if e.Cause == api.CauseFailed || e.Cause == api.CauseLanding {
			s.Alerts++
		}
	case api.EscalationClosed:
		s.Waiting = slices.DeleteFunc(slices.Clone(s.Waiting), func(w api.Waiting) bool { return w.ID == e.ID })
	default:
		return false
	}
	return true
}

func applyLanding(s *Session, payload api.Payload) bool {
	var landing api.Landing
	if s.Landing != nil {
		landing = *s.Landing
	}
	switch e := payload.(type) {
	case api.LandRequested:
		landing = api.Landing{ID: e.ID, State: api.LandQueued, Into: e.Into, Failures: landing.Failures}
	case api.LandStarted:
		landing.State = api.LandChecking
	case api.LandSucceeded:
		landing.State = api.Landed
		landing.Commit = e.Commit
		landing.Failures = 0
		s.Landed = true
		s.LandedOnBase = s.LandedOnBase || s.IsBase(e.Into)
	case api.PullRequestOpened:
		landing.State = api.LandProposed
		landing.URL = e.URL
		landing.Failures = 0
	case api.LandFailed:
		landing.State = api.LandRefused
		landing.Reason = e.Reason
		landing.Failures++
	default:
		return false
	}
	s.Landing = new(landing)
	return true
}

// trackTurns updates the timeline for events that belong to other groups.
func trackTurns(s *Session, event api.Event) {
	t := &s.Timeline
	switch e := event.Payload.(type) {
	case api.SessionResumed:
		t.SavedTurns = s.savedTurns()
	case api.MessageSettled:
		t.ConversationChanged = t.ConversationChanged || !s.IsPlain()
	case api.TurnStarted:
		t.SavedTurns = s.savedTurns()
		t.MidTurn = true
		t.ConversationChanged = true
		t.NeedsHistoryReset = false
		s.Turns++
	case api.TurnFinished:
		t.MidTurn = false
		t.Conversation.Seq = event.Seq
		t.Conversation.Mark = cmp.Or(e.Mark, t.Conversation.Mark)
	}
}

func applyTimeline(s *Session, event api.Event) bool {
	t := &s.Timeline
	switch e := event.Payload.(type) {
	case api.CheckpointCreated:
		s.Checkpoint = e.ID
		t.Checkpoints = e.Number
		t.Files = e.Saved
		t.ConversationChanged = t.MidTurn
		t.SavedTurns = s.Turns
		if s.InTurn {
			t.SavedTurns--
		}
	case api.RewindRequested:
		t.Rewind = &pendingRewind{RewindRequested: e, Seq: event.Seq}
	case api.RewindStarted:
		started := *t.Rewind
		started.Undo = e.Undo
		t.Rewind = &started
	case api.Rewound:
		s.Checkpoint = e.Checkpoint
		s.TakenBack = e.TakenBack
		s.Rewound = &e
		t.Files = t.Rewind.Files
		t.SavedTurns = s.Turns
		// An agent that can't rewind its conversation still remembers what came after the checkpoint.
		t.ConversationChanged = !e.Conversation && !s.IsPlain()
		if e.Conversation {
			t.Conversation = api.Conversation{Seq: event.Seq, TakenBack: e.TakenBack, Mark: t.Rewind.Conversation.Mark}
			t.MidTurn = false
			t.NeedsHistoryReset = true
		}
		t.Rewind = nil
	case api.RewindFailed:
		t.Rewind = nil
	default:
		return false
	}
	s.Rewinding = t.Rewind != nil
	return true
}

// trackEntrant follows whether an entrant is working or has finished, from events that belong to other groups.
func trackEntrant(s *Session, event api.Event) {
	entrant := &s.Entrant
	if s.Landed && entrant.FinishedAt != nil {
		return // A winner keeps the result that it landed with.
	}
	var finished, restarted bool
	switch e := event.Payload.(type) {
	case api.WorkFinished:
		finished = e.Outcome != api.OutcomeCancelled && e.Outcome != api.OutcomeFailed
	case api.SessionEnded:
		finished = entrant.FinishedAt == nil && isCleanExit(s, e)
	case api.Rewound:
		if entrant.FinishedAt != nil {
			entrant.CheckDue = true
			entrant.Result = nil
		}
	case api.MessageCreated:
		restarted = e.Role == api.RoleUser
	case api.SessionResumed:
		restarted = s.IsPlain()
	case api.TurnStarted:
		restarted = true
	}
	if finished {
		entrant.FinishedAt = new(event.Time)
		entrant.CheckDue = true
		entrant.Result = nil
	}
	if restarted {
		entrant.FinishedAt = nil
		entrant.CheckDue = false
		entrant.Result = nil
		if s.Landing != nil && s.Landing.State == api.LandRefused {
			entrant.OldLanding = s.Landing.ID
		}
	}
}

// isCleanExit reports whether an exit means that the work is complete. A shell's
// exit code only repeats the exit code of its last command, so it is ignored.
func isCleanExit(s *Session, end api.SessionEnded) bool {
	badCode := end.ExitCode != nil && *end.ExitCode != 0 && s.Agent != api.DefaultAgent
	badTurn := s.LastTurn != nil && s.LastTurn.Outcome != api.OutcomeCompleted
	return end.Reason == api.Exited && end.Error == "" && !badCode && !badTurn
}

func applyRace(s *Session, payload api.Payload) bool {
	entrant := &s.Entrant
	switch e := payload.(type) {
	case api.RacePinned:
		entrant.Pinned = true
	case api.RacePicked:
		entrant.Winner = e.Winner
	case api.CheckStarted:
		entrant.Checks++
		entrant.Checking = e.ID
		entrant.CheckDue = false
		entrant.Result = nil
	case api.CheckFinished:
		entrant.Checking = ""
		// The result is out of date if the entrant has worked again since the check started.
		if entrant.FinishedAt != nil && !entrant.CheckDue {
			entrant.Result = &e
			entrant.CheckedAt = s.Checkpoint
		}
	default:
		return false
	}
	return true
}
