package api

import (
	"encoding/json"
	"time"
)

// JobTimeLimit is how long a job may run.
const JobTimeLimit = time.Hour

// Command is a program and its arguments. In JSON it may also be one string, which is run with sh -c.
type Command []string

// UnmarshalJSON accepts an array or a string.
func (c *Command) UnmarshalJSON(data []byte) error {
	var script string
	if json.Unmarshal(data, &script) == nil {
		*c = Command{"/bin/sh", "-c", script}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(c))
}

// NewJob asks for a command to be run in a session's worktree.
type NewJob struct {
	Command Command `json:"command"`
}

// JobState says whether a job is running, and if not, how it ended.
type JobState string

// The states of a job.
const (
	JobRunning JobState = "running"
	JobExited  JobState = "exited" // it ended by itself, with any exit code
	JobFailed  JobState = "failed" // it could not start, or was killed
)

// Job is a command that runs in a session's worktree, with no terminal.
type Job struct {
	ID        string   `json:"id"`
	SessionID string   `json:"session_id"`
	Command   []string `json:"command"`
	State     JobState `json:"state"`
	ExitCode  *int     `json:"exit_code"`
	Error     string   `json:"error,omitempty"`
	JobOutput
}

// JobOutput is up to 1 MiB of what a job wrote to stdout and stderr.
type JobOutput struct {
	Output string `json:"output"`
	Offset int64  `json:"offset" doc:"The position of this part in the whole output."`
	Next   int64  `json:"next" doc:"The offset at which to continue reading."`
}
