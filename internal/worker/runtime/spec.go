package runtime

import (
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent/agentconfig"
	"github.com/andon/andon/internal/git"
)

// Spec describes one run of a session or a job. The holder reads it as JSON.
type Spec struct {
	// Run is the run's number. It starts at 1, and grows with each resume.
	Run int `json:"run"`
	// Dir is the top of the folder to work in, usually a worktree.
	Dir string `json:"dir"`
	// Subdir is the folder in Dir where the program runs. Setup always runs in Dir itself.
	Subdir string `json:"subdir,omitempty"`
	// Setup is a shell command from the user's config, which runs before the program.
	Setup string `json:"setup,omitempty"`
	// Argv is the program and its arguments.
	Argv []string `json:"argv"`
	// Env is the program's environment. The holder adds only TERM and its own variables.
	Env []string `json:"env"`
	// Shell runs in the terminal if the agent runs on pipes.
	Shell []string           `json:"shell,omitempty"`
	Agent agentconfig.Config `json:"agent"`
	Size  api.Size           `json:"size"`
	// RecordingLimit is the most bytes that the terminal's recording may take.
	RecordingLimit int64 `json:"recording_limit"`

	// Sandbox is used only by an Isolator or a FileSyncer.
	Sandbox Sandbox `json:"sandbox,omitzero"`

	// JobOutput makes the run a job, which has no agent and no input. Its stdout and stderr go to this file.
	JobOutput string `json:"job_output,omitempty"`
	// JobTimeout is how long a job may run.
	JobTimeout time.Duration `json:"time_limit,omitempty"`
}

// Sandbox is what a run asks of its sandbox. Files is for a FileSyncer, and the rest is for an Isolator.
type Sandbox struct {
	Tenant string `json:"tenant,omitempty"`
	// Image is empty for the image that the config names.
	Image   string `json:"image,omitempty"`
	Offline bool   `json:"offline,omitempty"`
	// Within is the id of the session that a job belongs to. The job runs in that session's
	// sandbox, if the sandbox is running.
	Within string `json:"within,omitempty"`
	// Core is a loopback address of the core, to be made reachable from inside the sandbox.
	Core string `json:"core,omitempty"`
	// Port is a port inside the sandbox, to be made reachable from the worker's machine.
	Port int `json:"port,omitempty"`

	Files Files `json:"files"`

	// Bridge is set by the runtime, for the holder.
	Bridge *Bridge `json:"bridge,omitempty"`
}

// Files says what a FileSyncer copies in and out, in addition to the files in Spec.Dir that git does not ignore.
type Files struct {
	// Checkout is the session's worktree, if it has one.
	Checkout *git.Worktree `json:"checkout,omitempty"`
	// Trial means that Spec.Dir is a temporary checkout of the same repo, in which the repo's check runs. That checkout
	// is copied in, and nothing is copied out.
	Trial bool `json:"trial,omitempty"`
	// Copy lists ignored files to copy in, as the repo's `copy` setting does.
	Copy []string `json:"copy,omitempty"`
	// Home is the folder with the agent's own files, which is kept between runs.
	Home string `json:"home,omitempty"`
}

// Bridge says how a holder reaches a sandbox: through the bridge, a process beside the
// holder that keeps the connection.
type Bridge struct {
	Socket string `json:"socket"`
	// Argv and Env start the bridge. They are empty if the run uses the bridge of another run.
	Argv []string `json:"argv,omitempty"`
	Env  []string `json:"env,omitempty"`
}
