package api

// TaskRef names one lease of a task. Each lease raises the epoch, so that the
// report of a worker that lost its lease can be told apart and refused.
type TaskRef struct {
	ID    int64 `json:"id"`
	Epoch int64 `json:"epoch"`
}

// Task is work for a worker. One session's tasks run one at a time, in order.
type Task struct {
	TaskRef
	RunRef
	Work
}

// Work says what a task is. Exactly one field is set.
type Work struct {
	Start     *StartWork     `json:"start,omitempty"`
	Deliver   *DeliverWork   `json:"deliver,omitempty"`
	Interrupt *struct{}      `json:"interrupt,omitempty"`
	Stop      *struct{}      `json:"stop,omitempty"`
	Remove    *RemoveOptions `json:"remove,omitempty"`
}

// StartWork starts or resumes a session.
type StartWork struct {
	SessionCreated
	// Env is added when the task is leased: the queue never holds the values.
	Env map[string]string `json:"env,omitempty"`
	// Prompt is the first message, for an agent that takes it as an argument.
	Prompt *DeliverWork `json:"prompt,omitempty"`
}

// DeliverWork hands a message to a session's program.
type DeliverWork struct {
	MessageID string `json:"message_id"`
	Text      string `json:"text,omitempty"` // added when the task is leased
}
