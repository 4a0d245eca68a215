package api

import (
	"context"
	"io"
	"strings"
	"time"
	"unicode"
)

// Lease is how long the core waits for a worker's next heartbeat. After that time, the worker's running
// sessions are shown as unreachable, and the sessions that it has not started yet are assigned to
// another worker.
const Lease = 15 * time.Second

const (
	maxLabels    = 32
	maxLabelSize = 200 // bytes in a label's name, a label's value, or a worker's name
)

// Worker is a process that runs sessions, as the core lists it.
type Worker struct {
	WorkerInfo
	Online   bool `json:"online"`
	Draining bool `json:"draining" doc:"Whether it has been told to take no new sessions."`
	Sessions int  `json:"sessions" doc:"How many sessions it runs or is starting."`
}

// Drain sets whether a worker is draining. A draining worker takes no new sessions, and its current ones keep running.
type Drain struct {
	Draining bool `json:"draining"`
}

// WorkerInfo is how a worker describes itself, when it registers and in each heartbeat.
type WorkerInfo struct {
	ID           string            `json:"id"`
	Name         string            `json:"name"`
	Capabilities []string          `json:"capabilities" doc:"What tasks can ask for, such as runtime:tmux."`
	Agents       []AgentInfo       `json:"agents"`
	Runtimes     []RuntimeInfo     `json:"runtimes"`
	Labels       map[string]string `json:"labels,omitempty"`
	Capacity     int               `json:"capacity" doc:"The most sessions that it runs at once. Zero means no limit."`
	BuiltIn      bool              `json:"built_in,omitempty" doc:"Whether it runs in the same process as a core."`
	DiskFull     bool              `json:"disk_full,omitempty" doc:"Whether the disk of its data folder is full."`

	Proof WorkerProof `json:"proof,omitzero" hidden:"true"`
}

// Check refuses an invalid name, capacity or label.
func (w WorkerInfo) Check() error {
	switch {
	case len(w.Name) > maxLabelSize:
		return Invalid(CodeBadWorker, "a worker's name has %d bytes at most", maxLabelSize)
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
		if !isValidLabel(name, value) {
			return Invalid(CodeBadLabel, "%.60q is not a label", name+"="+value).
				WithHint("write it as NAME=VALUE, each on one line and of %d bytes at most", maxLabelSize)
		}
	}
	return nil
}

func isValidLabel(name, value string) bool {
	if name == "" || strings.Contains(name, "=") {
		return false
	}
	return len(name) <= maxLabelSize && len(value) <= maxLabelSize && !strings.ContainsFunc(name+value, unicode.IsControl)
}

// WorkerProof proves a worker's identity to the core. The core never shows it to a client.
type WorkerProof struct {
	// Key is a secret that is kept in the worker's data folder. The key, not the token, determines the worker's id.
	Key string `json:"key"`
	// Life is a random id of the worker's process. If the same process registers twice, its epoch rises only once.
	Life string `json:"life"`
}

// RuntimeInfo describes a runtime that a worker knows, whether or not the worker can use it.
type RuntimeInfo struct {
	Name    string `json:"name"`
	Sandbox bool   `json:"sandbox" doc:"Whether it is a sandbox: it runs images, and its network can be turned off."`
	Missing string `json:"missing,omitempty" doc:"Why the worker does not offer it."`
}

// AgentInfo describes an agent that a worker knows, whether or not it is installed.
type AgentInfo struct {
	Name         string       `json:"name"`
	Installed    bool         `json:"installed"`
	Protocol     Protocol     `json:"protocol"`
	Capabilities []Capability `json:"capabilities" doc:"The capabilities that this agent gives its sessions: chat, model, budget."`
	Asks         bool         `json:"asks" doc:"Whether it asks Andon for approval before it runs a command."`
}

// WorkerList holds every worker that has registered for a tenant, and has not been forgotten.
type WorkerList struct {
	Workers []Worker `json:"workers"`
}

// RuntimeCapability returns the capability that a worker lists if it offers this runtime.
func RuntimeCapability(runtime string) string { return "runtime:" + runtime }

// WorkerRef identifies one process of a worker. Each new process registers with
// a higher epoch, and the core then refuses calls with an older epoch as stale.
type WorkerRef struct {
	ID    string `json:"id"`
	Epoch int64  `json:"epoch"`
}

// RunRef identifies one run of a session. Each resume starts a new run.
type RunRef struct {
	SessionID string `json:"session_id"`
	Run       int    `json:"run"`
}

// Registration is the core's reply to a worker that registers.
type Registration struct {
	Worker WorkerRef `json:"worker"`
	Runs   []LiveRun `json:"runs"`
}

// LiveRun is a run that an earlier process of the worker launched, and that may still be running.
type LiveRun struct {
	RunRef
	Journal int64 `json:"journal"` // how many bytes of the run's journal the core has
}

// Viewer reads a terminal's frames.
type Viewer interface {
	// Next waits for a frame. It returns io.EOF once the terminal has closed.
	Next(ctx context.Context) (Frame, error)
	Close()
}

// Recording is a session's recorded output. The caller must close it.
type Recording struct {
	io.ReadCloser
	Truncated bool // the start was dropped, because the recording reached its size limit
}

// Halt asks a worker to stop a run, or to cancel its turn, when the core has no disk space to queue a task for that.
type Halt struct {
	RunRef
	TurnOnly bool `json:"turn_only,omitempty"`
}
