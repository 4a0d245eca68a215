package api

import (
	"context"
	"io"
	"strings"
	"time"
	"unicode"
)

// Lease is how long a worker may be silent before the starts that it has not
// begun are taken back, and its sessions read as unreachable.
const Lease = 15 * time.Second

const (
	maxLabels = 32
	maxLabel  = 200
)

// Worker is a process that runs sessions.
type Worker struct {
	WorkerInfo
	Online   bool `json:"online"`
	Draining bool `json:"draining" doc:"It takes no new sessions."`
	Sessions int  `json:"sessions" doc:"How many it runs or is starting."`
}

// Drain says whether a worker takes new sessions. Those that it has go on.
type Drain struct {
	Draining bool `json:"draining"`
}

// WorkerDrained is the audit of a Drain. It belongs to no session.
type WorkerDrained struct {
	Worker string `json:"worker"`
	Drain
}

// WorkerForgotten is the audit of a worker's removal from the list. It belongs to no session.
type WorkerForgotten struct {
	Worker   string `json:"worker"`
	Sessions int    `json:"sessions" doc:"How many were removed with it."`
}

func (WorkerDrained) EventType() string   { return "worker.drained" }
func (WorkerForgotten) EventType() string { return "worker.forgotten" }

// WorkerInfo is what a worker says of itself.
type WorkerInfo struct {
	ID           string            `json:"id"`
	Name         string            `json:"name"`
	Capabilities []string          `json:"capabilities" doc:"What tasks can ask for, such as runtime:tmux."`
	Agents       []AgentInfo       `json:"agents"`
	Runtimes     []RuntimeInfo     `json:"runtimes"`
	Labels       map[string]string `json:"labels,omitempty"`
	Capacity     int               `json:"capacity" doc:"The most sessions that it runs at once. Zero is no limit."`
	BuiltIn      bool              `json:"built_in,omitempty" doc:"It shares its process with a core."`
	DiskFull     bool              `json:"disk_full,omitempty" doc:"The disk of its data folder is full."`

	Proof WorkerProof `json:"proof,omitzero" hidden:"true"`
}

// Check refuses what would not fit in a list of workers.
func (w WorkerInfo) Check() error {
	switch {
	case len(w.Name) > maxLabel:
		return Invalid(CodeBadWorker, "a worker's name has %d bytes at most", maxLabel)
	case w.Capacity < 0:
		return Invalid(CodeBadWorker, "a worker's capacity can't be below 0")
	}
	return CheckLabels(w.Labels)
}

// CheckLabels refuses labels that could not be written as NAME=VALUE.
func CheckLabels(labels map[string]string) error {
	if len(labels) > maxLabels {
		return Invalid(CodeBadLabel, "there are %d labels, and the limit is %d", len(labels), maxLabels)
	}
	for name, value := range labels {
		if name == "" || strings.Contains(name, "=") || len(name) > maxLabel || len(value) > maxLabel || strings.ContainsFunc(name+value, unicode.IsControl) {
			return Invalid(CodeBadLabel, "%.60q is not a label", name+"="+value).
				WithHint("write it as NAME=VALUE, each on one line and of %d bytes at most", maxLabel)
		}
	}
	return nil
}

// WorkerProof tells a core which worker speaks. The core never passes it on.
type WorkerProof struct {
	// Key is a secret that stays with the data folder. It, and no token, decides the worker's id.
	Key string `json:"key"`
	// Life is new for each process, so that registering twice counts once.
	Life string `json:"life"`
}

// RuntimeInfo is a runtime that a worker knows of.
type RuntimeInfo struct {
	Name    string `json:"name"`
	Sandbox bool   `json:"sandbox" doc:"It has images, and its network can be turned off."`
	Missing string `json:"missing,omitempty" doc:"Why the worker does not offer it."`
}

// AgentInfo is an agent that a worker knows of.
type AgentInfo struct {
	Name         string       `json:"name"`
	Installed    bool         `json:"installed"`
	Protocol     Protocol     `json:"protocol"`
	Capabilities []Capability `json:"capabilities" doc:"Those that its sessions get from the agent: chat, model, budget."`
	Asks         bool         `json:"asks" doc:"Whether its commands come to us for approval."`
}

// WorkerList holds every worker that has registered for a tenant, and has not been forgotten.
type WorkerList struct {
	Workers []Worker `json:"workers"`
}

// RuntimeCapability is the capability of a worker that has this runtime.
func RuntimeCapability(runtime string) string { return "runtime:" + runtime }

// WorkerRef names one life of a worker. Registering again raises the epoch,
// and the core refuses the older one as stale.
type WorkerRef struct {
	ID    string `json:"id"`
	Epoch int64  `json:"epoch"`
}

// RunRef names one life of a session. Each resume starts a new run.
type RunRef struct {
	SessionID string `json:"session_id"`
	Run       int    `json:"run"`
}

// Registration is the core's answer to a new worker.
type Registration struct {
	Worker WorkerRef `json:"worker"`
	Runs   []LiveRun `json:"runs"`
}

// LiveRun is a run that an earlier life launched, and that is not known to have ended.
type LiveRun struct {
	RunRef
	Journal int64 `json:"journal"` // how much of its journal the core has
}

// Viewer reads a terminal's frames.
type Viewer interface {
	// Next waits for a frame. It gives io.EOF once the terminal is gone.
	Next(ctx context.Context) (Frame, error)
	Close()
}

// Recording is a session's recorded output. The reader must close it.
type Recording struct {
	io.ReadCloser
	Truncated bool // its start was dropped
}
