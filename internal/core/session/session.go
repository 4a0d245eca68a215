// Package session holds the rules of a session. It runs in the core, and does no I/O.
//
// There are two kinds of function. A rule, such as Session.Send or Session.Observe,
// looks at the state and returns a Change: the events to log and the tasks to queue.
// Session.Apply takes one event and returns the next state. Only Apply changes state,
// so replaying the log always rebuilds it.
//
// Start reading at Session, and then at requests.go, reports.go and apply.go.
//
// A session's status changes like this:
//
//	queued -> starting -> working, prompting, idle -> ended
//
// Any status can go straight to ended, and a resume takes ended back to queued. While
// the worker is silent, starting and the three running statuses become unreachable.
package session

import (
	"slices"

	"github.com/andon/andon/api"
)

// Session is the state of a session: what clients see, and the extra fields that only the rules need.
type Session struct {
	api.Session
	Spec api.SessionCreated `json:"spec"` // the event that created it
	Run  int                `json:"run"`  // counts from 1, and rises with each resume

	Launched     bool `json:"launched,omitempty"`     // the current run has had a terminal
	EverLaunched bool `json:"has_launched,omitempty"` // any run has had a terminal
	Briefed      bool `json:"briefed,omitempty"`      // the bead's text may have reached the agent
	InTurn       bool `json:"in_turn,omitempty"`
	Stopping     bool `json:"stopping,omitempty"`
	Removed      bool `json:"removed,omitempty"`

	Outbox Outbox `json:"outbox,omitempty"`
	// Undelivered holds the messages that waited for a start that failed. A resume sends them again.
	Undelivered []api.MessageCreated `json:"undelivered,omitempty"`
	// ReadyToFinish says that the agent has stopped working. The work
	// counts as finished as soon as no message or escalation is waiting.
	ReadyToFinish bool `json:"resting,omitempty"`
	// Alerts counts the alerts about failures. The id of the next alert is made from this count.
	Alerts int `json:"alerts,omitempty"`

	Timeline Timeline `json:"timeline,omitzero"`
	Entrant  Entrant  `json:"entrant,omitzero"`

	// PreviousStatus is the status to go back to when an unreachable worker returns.
	PreviousStatus api.StatusChanged `json:"last_heard,omitzero"`
}

// RunRef returns the reference to the current run.
func (s Session) RunRef() api.RunRef { return api.RunRef{SessionID: s.ID, Run: s.Run} }

func (s Session) hasOpenEscalation(id string) bool {
	return slices.ContainsFunc(s.Waiting, func(w api.Waiting) bool { return w.ID == id })
}
