// Package agentconfig holds the settings that the worker gives the holder for one run of an agent.
// It is separate from package agent so that a runtime can pass them on without importing the controller.
package agentconfig

import (
	"cmp"
	"time"

	"github.com/andon/andon/api"
)

// Config is what a controller and its driver know about a run.
// Holders from older versions read its JSON, so the tags must not change.
type Config struct {
	Protocol api.Protocol `json:"protocol"`
	// Kind is the name of the agent's definition. It is empty if the program is not a built-in agent.
	Kind string `json:"kind,omitempty"`
	// Plain is true for a shell or a plain command. Its messages are typed
	// and entered without looking at the screen first.
	Plain bool `json:"plain,omitempty"`

	// StateDir is a folder for the state that a driver keeps between runs.
	// It is on the worker's machine, where a sandbox can't reach it.
	StateDir string `json:"notes"`

	// UserDir is the folder in the user's own checkout that Dir is a copy of. It is
	// empty if the session has no worktree of its own, or runs in a sandbox.
	UserDir string `json:"user_dir,omitempty"`
	// Sandboxed is true if the agent runs in a container or a virtual machine.
	Sandboxed bool `json:"sandboxed,omitempty"`

	// These are paths as the agent sees them, which may be inside a sandbox.
	Dir      string `json:"dir"`                 // where the agent runs: the worktree, or a folder in it
	Top      string `json:"top,omitempty"`       // the root of the worktree, if that is not Dir
	Home     string `json:"home"`                // a private folder for the agent, which is kept between runs
	UserHome string `json:"user_home,omitempty"` // the agent's ~, if it differs from the holder's
	// Andon is a path to the andon binary. It is the same for every session, and after an upgrade.
	Andon string `json:"andon"`

	Model      string        `json:"model,omitempty"`
	BudgetUSD  float64       `json:"budget_usd,omitempty"` // the budget at the start of the run, or zero for none
	SpentUSD   float64       `json:"spent_usd,omitempty"`  // what earlier runs have spent
	StallAfter time.Duration `json:"stall_after"`          // how long a turn may show no progress before an alert
	Prompt     *api.Delivery `json:"prompt,omitempty"`     // the first message
	Secrets    []string      `json:"secrets,omitempty"`    // values that are removed from error messages

	// These are only for an agent that can rewind its conversation.
	StartMark        *string `json:"start_mark,omitempty"` // the history mark to rewind to before the first turn
	HasCopiedHistory bool    `json:"inherits,omitempty"`   // the agent starts from a copy of another session's conversation
}

// WorktreeRoot returns the top folder of the agent's worktree.
func (c *Config) WorktreeRoot() string { return cmp.Or(c.Top, c.Dir) }
