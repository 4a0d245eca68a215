package session

import (
	"slices"

	"github.com/andon/andon/api"
)

// Needs is what a task asks of the worker that takes it. An empty field asks nothing.
type Needs struct {
	Worker  string            `json:"worker,omitempty"`
	Runtime string            `json:"runtime,omitempty"`
	Agent   string            `json:"agent,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Beads   string            `json:"beads,omitempty"` // the repo whose bead it will claim
	Room    bool              `json:"room,omitempty"`  // it counts against the worker's capacity
}

// Needs is nil for work that simply goes to the session's worker.
func (s Session) Needs(work api.Work) *Needs {
	switch {
	case work.Start == nil && work.Pin == nil:
		return nil
	case s.Worker != "":
		// Its files are there. If the rest has gone, a failed start says so.
		return &Needs{Worker: s.Worker, Room: work.Start != nil}
	}
	needs := &Needs{Runtime: s.Runtime, Labels: s.Labels}
	if work.Start != nil {
		needs.Worker, needs.Room = work.Start.Beside, true
	}
	// With a PATH or a command of its own, it may find an agent that no worker can.
	if !s.IsPlain() && len(s.Spec.AgentCommand) == 0 && !slices.Contains(s.Spec.EnvNames, "PATH") {
		needs.Agent = s.Agent
	}
	if s.Bead != "" {
		needs.Beads = s.Repo
	}
	return needs
}

// Wait notes why no worker takes a queued session.
func (s Session) Wait(reason string) Change {
	if s.Status != api.Queued || s.QueueReason == reason {
		return s.Record()
	}
	return s.Record(api.SessionWaiting{Reason: reason})
}
