// Package session holds the rules of a session, free of I/O: a request gives
// events and tasks, and an event gives the next state.
package session

import (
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
	Stopping    bool `json:"stopping,omitempty"`
	Removed     bool `json:"removed,omitempty"`

	// Outbox lists the unsettled messages, oldest first. Only the first can be
	// on its way, so that they arrive in order and a crash puts one in doubt at most.
	Outbox     []string `json:"outbox,omitempty"`
	Dispatched bool     `json:"dispatched,omitempty"`

	// LastHeard is the status to go back to when an unreachable worker returns.
	LastHeard api.StatusChanged `json:"last_heard,omitzero"`
}

// RunRef names the current run.
func (s Session) RunRef() api.RunRef { return api.RunRef{SessionID: s.ID, Run: s.Run} }

// Needs lists what a worker must have to take the session.
func (s Session) Needs() []string { return []string{api.RuntimeCapability(s.Runtime)} }

// Apply gives the state after an event, and whether the event changed it.
func (s Session) Apply(event api.Event) (Session, bool) {
	switch e := event.Payload.(type) {
	case api.SessionCreated:
		s = created(event, e)
	case api.SessionAssigned:
		s.Worker, s.Status = e.Worker, api.Starting
	case api.WorktreeCreated:
		s.Repo, s.Worktree, s.Notices = e.Repo, &e.Worktree, append([]string{}, e.Notices...)
	case api.WorktreeChanged:
		s.Changes = e.Changes
	case api.SessionLaunched:
		s.Capabilities, s.Port = append([]api.Capability{}, e.Capabilities...), e.Port
		s.Launched, s.HasLaunched = true, true
	case api.StatusChanged:
		s.LastHeard = api.StatusChanged{Status: s.Status, Guessed: s.StatusGuessed}
		s.Status, s.StatusGuessed = e.Status, e.Guessed
	case api.StopRequested:
		s.Stopping = true
	case api.SessionEnded:
		s.Status, s.StatusGuessed, s.Stopping = api.Ended, false, false
		s.EndedAt, s.EndReason, s.ExitCode, s.Error = &event.Time, e.Reason, e.ExitCode, e.Error
	case api.SessionResumed:
		s.Status, s.Run, s.Launched = api.Queued, s.Run+1, false
		s.EndedAt, s.EndReason, s.ExitCode, s.Error = nil, "", nil, ""
	case api.SessionRemoved:
		s.Removed = true
	case api.MessageCreated:
		s.Outbox = append(slices.Clip(s.Outbox), e.ID)
	case api.MessageDispatched:
		s.Dispatched = true
	case api.MessageSettled:
		s = s.settled(e.ID)
	default:
		return s, false
	}
	s.Seq = event.Seq
	return s, true
}

func created(event api.Event, e api.SessionCreated) Session {
	return Session{Spec: e, Run: 1, Session: api.Session{
		ID:           event.SessionID,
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
	}}
}

func (s Session) settled(messageID string) Session {
	at := slices.Index(s.Outbox, messageID)
	if at < 0 {
		return s
	}
	s.Dispatched = s.Dispatched && at > 0
	s.Outbox = slices.Concat(s.Outbox[:at], s.Outbox[at+1:])
	return s
}
