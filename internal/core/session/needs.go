package session

import (
	"slices"

	"github.com/andon/andon/api"
)

// Needs is what a task requires of the worker that takes it. An empty field requires nothing.
type Needs struct {
	Worker       string            `json:"worker,omitempty"`
	Runtime      string            `json:"runtime,omitempty"`
	Agent        string            `json:"agent,omitempty"`
	Labels       map[string]string `json:"labels,omitempty"`
	BeadsRepo    string            `json:"beads,omitempty"` // the repo in which the task will claim a bead
	UsesCapacity bool              `json:"room,omitempty"`  // the task counts against the worker's capacity
}

// Needs returns the requirements of a task for which the core must choose a worker.
// It returns nil for a task that simply goes to the session's worker.
func (s Session) Needs(work api.Work) *Needs {
	switch {
	case work.Start == nil && work.Pin == nil:
		return nil
	case s.Worker != "":
		// The session's files are on that worker. If that worker no longer has the runtime or the agent, the
		// start fails with the reason.
		return &Needs{Worker: s.Worker, UsesCapacity: work.Start != nil}
	}
	needs := &Needs{Runtime: s.Runtime, Labels: s.Labels}
	if work.Start != nil {
		needs.Worker = work.Start.Beside
		needs.UsesCapacity = true
	}
	// A session with its own PATH or command may find an agent that no worker reports as installed.
	if !s.IsPlain() && len(s.Spec.AgentCommand) == 0 && !slices.Contains(s.Spec.EnvNames, "PATH") {
		needs.Agent = s.Agent
	}
	if s.Bead != "" {
		needs.BeadsRepo = s.Repo
	}
	return needs
}

// RecordWaitReason records why no worker has taken a queued session, if that reason is new.
func (s Session) RecordWaitReason(reason string) Change {
	if s.Status != api.Queued || s.QueueReason == reason {
		return s.Record()
	}
	return s.Record(api.SessionWaiting{Reason: reason})
}
