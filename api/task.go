package api

// TaskRef names one lease of a task. Each lease raises the epoch, so that the
// report of a worker that lost its lease can be told apart and refused.
type TaskRef struct {
	ID    int64 `json:"id"`
	Epoch int64 `json:"epoch"`
}

// Task is work for a worker. One session's tasks run one at a time, in order,
// but none waits for a job, a check, a checkpoint or a landing. One repo's landings do the same.
type Task struct {
	TaskRef
	RunRef
	Work
	Tenant string `json:"tenant"`
	// Env is added when a start, a job or a landing is leased: the queue never holds the values.
	Env map[string]string `json:"env,omitempty"`
	// CallerEnv is added to a start that is leased to the core's own worker.
	CallerEnv map[string]string `json:"caller_env,omitempty"`
	// Access is added then too: the variables by which its programs reach the core.
	Access map[string]string `json:"access,omitempty"`
}

// Work says what a task is. Exactly one field is set.
type Work struct {
	Start    *StartWork     `json:"start,omitempty"`
	Instruct *Instruction   `json:"instruct,omitempty"`
	Stop     *struct{}      `json:"stop,omitempty"`
	Remove   *RemoveOptions `json:"remove,omitempty"`
	Job      *JobWork       `json:"job,omitempty"`
	Take     *LandRequested `json:"take,omitempty"` // saves the work for the Land that follows
	Land     *LandWork      `json:"land,omitempty"`
	Bead     *BeadWork      `json:"bead,omitempty"`

	Checkpoint *CheckpointWork  `json:"checkpoint,omitempty"`
	Rewind     *RewindRequested `json:"rewind,omitempty"`
	Pin        *SessionCreated  `json:"pin,omitempty"` // finds the commit that a race starts from, before an entrant's Start
	Check      *CheckWork       `json:"check,omitempty"`
}

// CheckpointWork saves a session's files.
type CheckpointWork struct {
	Reason CheckpointReason `json:"reason"`
}

// CheckWork runs the repo's check on an entrant's work, with the session's environment.
type CheckWork struct {
	CheckStarted
	Session SessionCreated `json:"session"`
}

// LandWork lands what was taken. The check runs with the session's environment.
type LandWork struct {
	LandRequested
	Session SessionCreated `json:"session"`
}

// BeadWork closes a session's bead or, with no reason to, releases it.
type BeadWork struct {
	ID      string `json:"id"`
	CloseAs string `json:"close_as,omitempty"`
}

// StartWork starts or resumes a session.
type StartWork struct {
	SessionCreated
	// Beside names the worker that alone can start it, as for a fork of a session whose files are there.
	Beside   string  `json:"beside,omitempty"`
	SpentUSD float64 `json:"spent_usd,omitempty"`
	Claimed  bool    `json:"claimed,omitempty"` // an earlier run claimed its bead
	Briefed  bool    `json:"briefed,omitempty"` // and was given its text
	Commit   string  `json:"commit,omitempty"`  // where its race starts
	// Mark is where the agent must take its history before all else, after a rewind or in a fork.
	Mark *string `json:"mark,omitempty"`
	// Prompt is the first message, which an agent may take as an argument.
	Prompt *Delivery `json:"prompt,omitempty"`
}

// Instruction is something for a running agent. Exactly one field beside ID is
// set. Given twice, it is followed once, so its task can always be retried.
type Instruction struct {
	ID        int64     `json:"id,omitempty"` // its task's
	Deliver   *Delivery `json:"deliver,omitempty"`
	Cancel    bool      `json:"cancel,omitempty"`
	Answer    *AnswerTo `json:"answer,omitempty"`
	Configure *Settings `json:"configure,omitempty"`
	Rewind    *string   `json:"rewind,omitempty"` // to this mark
}

// Delivery is a message on its way to an agent.
type Delivery struct {
	MessageID string `json:"message_id"`
	Text      string `json:"text,omitempty"` // added when the task is leased
	Steer     bool   `json:"steer,omitempty"`
	Handover  bool   `json:"handover,omitempty"` // it is of our wording, and may be recast for an agent that can't take it whole
}

// AnswerTo is an answer on its way to an agent.
type AnswerTo struct {
	EscalationID string `json:"escalation_id"`
	Answer
}

// JobWork runs a job in a session's worktree, with its agent's environment.
type JobWork struct {
	JobStarted
	Session SessionCreated `json:"session"`
}
