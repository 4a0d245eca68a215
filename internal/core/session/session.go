// Package session holds the rules of a session, free of I/O: a request gives
// events and tasks, and an event gives the next state.
package session

import (
	"cmp"
	"slices"

	"github.com/andon/andon/api"
)

// Session is what clients see of a session, and what else the rules need.
// Replaying its events through Apply rebuilds all of it.
type Session struct {
	api.Session
	Spec api.SessionCreated `json:"spec"`
	Run  int                `json:"run"`

	Launched    bool `json:"launched,omitempty"`     // this run has had a terminal
	HasLaunched bool `json:"has_launched,omitempty"` // some run has
	Briefed     bool `json:"briefed,omitempty"`      // its bead's text may have reached its agent
	InTurn      bool `json:"in_turn,omitempty"`
	Stopping    bool `json:"stopping,omitempty"`
	Removed     bool `json:"removed,omitempty"`

	Outbox []Outgoing `json:"outbox,omitempty"` // the unsettled messages, oldest first
	// Undelivered holds the messages that waited for a start that failed. A resume sends them again.
	Undelivered []api.MessageCreated `json:"undelivered,omitempty"`
	// Resting says that the agent has come to a stop, which finishes its work once nothing waits.
	Resting bool `json:"resting,omitempty"`
	Alerts  int  `json:"alerts,omitempty"` // how many failures it has told of

	Timeline Timeline `json:"timeline,omitzero"`
	Entrant  Entrant  `json:"entrant,omitzero"`

	// LastHeard is the status to go back to when an unreachable worker returns.
	LastHeard api.StatusChanged `json:"last_heard,omitzero"`
}

// Outgoing is a message to the agent that has not been settled.
type Outgoing struct {
	ID         string `json:"id"`
	Steer      bool   `json:"steer,omitempty"`
	Composed   bool   `json:"composed,omitempty"`
	Dispatched bool   `json:"dispatched,omitempty"`
	// Original is the message without its text. It is kept only while the message waits for the agent to start.
	Original *api.MessageCreated `json:"original,omitempty"`
}

// RunRef names the current run.
func (s Session) RunRef() api.RunRef { return api.RunRef{SessionID: s.ID, Run: s.Run} }

// Apply gives the state after an event, and whether the event changed it.
func (s Session) Apply(event api.Event) (Session, bool) {
	var saved, raced bool
	s, saved = s.applyTimeline(event)
	if s.Race != "" {
		s, raced = s.applyRace(event)
	}
	switch e := event.Payload.(type) {
	case api.SessionCreated:
		s = created(event, e)
	case api.SessionWaiting:
		s.QueueReason = e.Reason
	case api.SessionAssigned:
		s.Worker, s.Status, s.QueueReason = e.Worker, api.Starting, ""
	case api.SessionPreparing:
		s.Activity = e.Step
	case api.WorktreeCreated:
		s.Repo, s.Worktree, s.Notices = e.Repo, &e.Worktree, append([]string{}, e.Notices...)
	case api.RepoMoved:
		s.Repo = e.Repo
	case api.WorktreeChanged:
		s.Changes = e.Changes
	case api.SessionLaunched:
		s.Capabilities, s.Port = append([]api.Capability{}, e.Capabilities...), e.Port
		s.Protocol, s.Launched, s.HasLaunched = e.Protocol, true, true
	case api.SessionConfigured:
		s.Approvals, s.BudgetUSD = cmp.Or(e.Approvals, s.Approvals), cmp.Or(e.BudgetUSD, s.BudgetUSD)
		if e.NoBudget {
			s.BudgetUSD = 0
		}
	case api.StatusChanged:
		s.LastHeard = api.StatusChanged{Status: s.Status, Guessed: s.StatusGuessed}
		s.Status, s.StatusGuessed = e.Status, e.Guessed
	case api.StopRequested:
		s.Stopping = true
	case api.SessionEnded:
		s.Status, s.StatusGuessed, s.Stopping, s.Resting, s.Activity = api.Ended, false, false, false, ""
		s.InTurn, s.QueueReason = false, ""
		s.EndedAt, s.EndReason, s.ExitCode, s.Error = &event.Time, e.Reason, e.ExitCode, e.Error
	case api.SessionResumed:
		s.Status, s.Run, s.Launched, s.Finished, s.LastTurn = api.Queued, s.Run+1, false, false, nil
		s.EndedAt, s.EndReason, s.ExitCode, s.Error = nil, "", nil, ""
	case api.SessionRemoved:
		s.Removed = true
	case api.BeadAssigned:
		s = s.withAssignment(e)
	case api.ConflictsChanged:
		s.Conflicts = append([]api.Clash{}, e.Conflicts...)
	default:
		var talked, landed bool
		s, talked = s.applyConversation(event.Payload)
		s, landed = s.applyLanding(event.Payload)
		if !talked && !landed && !saved && !raced {
			return s, false
		}
	}
	s.Seq = event.Seq
	return s, true
}

func created(event api.Event, e api.SessionCreated) Session {
	var timeline Timeline
	if e.Fork != nil && e.Fork.History {
		timeline = Timeline{Conversation: api.Conversation{Mark: e.Fork.Mark}, Astray: true}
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

func (s Session) applyConversation(payload api.Payload) (Session, bool) {
	switch e := payload.(type) {
	case api.MessageCreated:
		if e.Role != api.RoleUser {
			return s, false
		}
		s = s.withQueued(e)
		// If the message never arrives, the work is as finished as it was.
		s.Resting, s.Finished = s.Resting || s.Finished, false
	case api.MessageDispatched:
		if at := s.outboxIndex(e.ID); at >= 0 {
			s.Outbox = slices.Clone(s.Outbox)
			s.Outbox[at].Dispatched = true
		}
	case api.MessageSettled:
		s = s.withSettled(e)
		s.Briefed = s.Briefed || e.ID == api.BriefID(s.ID) && e.State != api.MessageFailed
		s.Resting = s.Resting && (e.State == api.MessageFailed || e.NoTurn)
	case api.TurnCancelled:
		s.Outbox = withoutOriginals(s.Outbox)
	case api.TurnStarted:
		s.InTurn, s.Resting, s.Finished, s.LastTurn = true, false, false, nil
	case api.ToolStarted:
		s.Activity = e.Title
	case api.TurnFinished:
		s.InTurn, s.Resting, s.LastTurn, s.Activity = false, e.Outcome != api.OutcomeFailed, &e, ""
	case api.WorkFinished:
		s.Resting, s.Finished = false, true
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
		return s, false
	}
	return s, true
}

func (s Session) waitsOn(escalationID string) bool {
	return slices.ContainsFunc(s.Waiting, func(w api.Waiting) bool { return w.ID == escalationID })
}
