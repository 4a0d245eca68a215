package api

import (
	"encoding/json"
	"time"
)

// JobTimeLimit is how long a job may run.
const JobTimeLimit = time.Hour

// Command is an argv. On the wire it may also be a string, for sh -c.
type Command []string

// UnmarshalJSON takes either form.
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

// JobState is how far a job has come.
type JobState string

// The states.
const (
	JobRunning JobState = "running"
	JobExited  JobState = "exited" // by itself, with any code
	JobFailed  JobState = "failed" // it could not start, or was ended
)

// Job is a command run beside a session's agent, with no terminal.
type Job struct {
	ID        string   `json:"id"`
	SessionID string   `json:"session_id"`
	Command   []string `json:"command"`
	State     JobState `json:"state"`
	ExitCode  *int     `json:"exit_code"`
	Error     string   `json:"error,omitempty"`
	JobOutput
}

// JobOutput is up to 1 MiB of what a job wrote to either of its outputs.
type JobOutput struct {
	Output string `json:"output"`
	Offset int64  `json:"offset" doc:"Where in all of the output this starts."`
	Next   int64  `json:"next" doc:"The offset at which to read on."`
}

// JobStarted queues a job.
type JobStarted struct {
	ID      string   `json:"id"`
	Command []string `json:"command"`
}

// JobFinished ends a job. Its output is kept with the worker, not in the log.
type JobFinished struct {
	ID       string   `json:"id"`
	State    JobState `json:"state"`
	ExitCode *int     `json:"exit_code,omitempty"`
	Error    string   `json:"error,omitempty"`
}

// FileWritten is the audit of a file put through the API.
type FileWritten struct {
	Path   string `json:"path"`
	Length int    `json:"length"`
}

func (JobStarted) EventType() string  { return "job.started" }
func (JobFinished) EventType() string { return "job.finished" }
func (FileWritten) EventType() string { return "file.written" }
