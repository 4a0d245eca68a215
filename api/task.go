package api

// TaskRef identifies one lease of a task. A lease is one worker's temporary right to run the task. Each
// new lease raises the epoch, so that the core can refuse a report from a worker that has lost its lease.
type TaskRef struct {
	ID    int64 `json:"id"`
	Epoch int64 `json:"epoch"`
}

// Task is work that the core has queued for a worker. If a worker is killed, the core hands
// out its unfinished tasks again, so every task must be safe to repeat.
type Task struct {
	TaskRef
	RunRef
	Work
	Tenant string `json:"tenant"`
	// Env has the session's own variables, if the task's kind needs them. The core adds them
	// when it leases the task, so that their values are never stored in the queue.
	Env map[string]string `json:"env,omitempty"`
	// CallerEnv has the variables of the shell that asked for a start. Only the built-in worker gets them.
	CallerEnv map[string]string `json:"caller_env,omitempty"`
	// Access has the variables with which the session's programs reach the core. It is added along with Env.
	Access map[string]string `json:"access,omitempty"`
}

// Work says what a task does. Exactly one field is set. (It is unrelated to a session's "work", which
// means its changes to files.)
//
// To add a task, add a field here, a TaskKind below and a case in Kind. Then handle that
// kind in one of the worker's features. A worker does not start while a field has no handler.
type Work struct {
	Start    *StartWork     `json:"start,omitempty"`
	Instruct *Instruction   `json:"instruct,omitempty"`
	Stop     *struct{}      `json:"stop,omitempty"`
	Remove   *RemoveOptions `json:"remove,omitempty"`
	Job      *JobWork       `json:"job,omitempty"`
	Take     *LandRequested `json:"take,omitempty"` // saves the session's files for the Land task that follows
	Land     *LandWork      `json:"land,omitempty"`
	Bead     *BeadWork      `json:"bead,omitempty"`

	Checkpoint *CheckpointWork  `json:"checkpoint,omitempty"`
	Rewind     *RewindRequested `json:"rewind,omitempty"`
	Pin        *SessionCreated  `json:"pin,omitempty"` // finds the commit that a race starts from, before an entrant's Start
	Check      *CheckWork       `json:"check,omitempty"`
}

// TaskKind says how the core and the worker treat the tasks that set one field of Work.
type TaskKind struct {
	// Name is the field's JSON name. It is part of the stored name of a KindQueue.
	Name  string
	Queue TaskQueue
	// NeedsEnv makes the core add Task.Env and Task.Access.
	NeedsEnv bool
	// NeedsFiles makes the core refuse a request for the task while the session is being removed.
	NeedsFiles bool
}

// TaskQueue says which earlier tasks a task waits for. The tasks in one queue run one at a time, in order.
type TaskQueue int

const (
	// SessionQueue is the session's own queue. The other queues run beside it.
	SessionQueue TaskQueue = iota
	// KindQueue has one session's tasks of one kind.
	KindQueue
	// JobQueue has only one job, so a job waits for nothing.
	JobQueue
	// LandingQueue has the landings of all sessions in one repo.
	LandingQueue
)

// The kinds of task, one for each field of Work.
var (
	StartTask      = TaskKind{Name: "start", Queue: SessionQueue, NeedsEnv: true, NeedsFiles: true}
	InstructTask   = TaskKind{Name: "instruct", Queue: SessionQueue}
	StopTask       = TaskKind{Name: "stop", Queue: SessionQueue}
	RemoveTask     = TaskKind{Name: "remove", Queue: SessionQueue}
	JobTask        = TaskKind{Name: "job", Queue: JobQueue, NeedsEnv: true, NeedsFiles: true}
	TakeTask       = TaskKind{Name: "take", Queue: SessionQueue, NeedsFiles: true}
	LandTask       = TaskKind{Name: "land", Queue: LandingQueue, NeedsEnv: true}
	BeadTask       = TaskKind{Name: "bead", Queue: SessionQueue}
	CheckpointTask = TaskKind{Name: "checkpoint", Queue: KindQueue, NeedsFiles: true}
	RewindTask     = TaskKind{Name: "rewind", Queue: SessionQueue, NeedsFiles: true}
	PinTask        = TaskKind{Name: "pin", Queue: SessionQueue}
	CheckTask      = TaskKind{Name: "check", Queue: KindQueue, NeedsEnv: true}
)

// Kind returns the kind of the work. It is the zero TaskKind for work from a newer core, which sets no known field.
func (w Work) Kind() TaskKind {
	switch {
	case w.Start != nil:
		return StartTask
	case w.Instruct != nil:
		return InstructTask
	case w.Stop != nil:
		return StopTask
	case w.Remove != nil:
		return RemoveTask
	case w.Job != nil:
		return JobTask
	case w.Take != nil:
		return TakeTask
	case w.Land != nil:
		return LandTask
	case w.Bead != nil:
		return BeadTask
	case w.Checkpoint != nil:
		return CheckpointTask
	case w.Rewind != nil:
		return RewindTask
	case w.Pin != nil:
		return PinTask
	case w.Check != nil:
		return CheckTask
	}
	return TaskKind{}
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

// LandWork lands the files that the preceding Work.Take task saved. The check runs with the session's environment.
type LandWork struct {
	LandRequested
	Session SessionCreated `json:"session"`
}

// BeadWork either closes or releases a session's bead. If CloseAs is set, the bead is closed, with
// CloseAs as the reason. If CloseAs is empty, the bead is released, so that another session can claim it.
type BeadWork struct {
	ID      string `json:"id"`
	CloseAs string `json:"close_as,omitempty"`
}

// StartWork starts or resumes a session.
type StartWork struct {
	SessionCreated
	// Beside is the id of the only worker that can start the session. It is set for a fork, which needs the
	// worker that has its origin's files.
	Beside   string  `json:"beside,omitempty"`
	SpentUSD float64 `json:"spent_usd,omitempty"`
	Claimed  bool    `json:"claimed,omitempty"` // an earlier run claimed the session's bead
	Briefed  bool    `json:"briefed,omitempty"` // an earlier run was sent the bead's text
	Commit   string  `json:"commit,omitempty"`  // the commit that the session's race starts from
	// Mark is the agent's own id for a point in its conversation. If it is set, the
	// agent must first go back to that point. It is set after a rewind, and for a fork.
	Mark *string `json:"mark,omitempty"`
	// Prompt is the first message, which an agent may take as an argument.
	Prompt *Delivery `json:"prompt,omitempty"`
}

// Instruction is a request to a running agent. Exactly one field other than ID is set.
// The session's holder carries out the instruction with a given ID only once, so the task is safe to repeat.
type Instruction struct {
	ID        int64     `json:"id,omitempty"` // the id of the task
	Deliver   *Delivery `json:"deliver,omitempty"`
	Cancel    bool      `json:"cancel,omitempty"`
	Answer    *AnswerTo `json:"answer,omitempty"`
	Configure *Settings `json:"configure,omitempty"`
	Rewind    *string   `json:"rewind,omitempty"` // the agent's own id for the point in its conversation to go back to
}

// Delivery is a message on its way to an agent.
type Delivery struct {
	MessageID string `json:"message_id"`
	Text      string `json:"text,omitempty"` // added when the task is leased
	Steer     bool   `json:"steer,omitempty"`
	// Handover says that Andon, and not a person, wrote the text. Despite the name, it
	// is set for every such message: a fork's handover, a bead's brief, a review, and so
	// on. The text may then be reworded for an agent that can't take all of it at once.
	Handover bool `json:"handover,omitempty"`
}

// AnswerTo is the answer to an escalation, on its way to the agent that asked.
type AnswerTo struct {
	EscalationID string `json:"escalation_id"`
	Answer
}

// JobWork runs a job in a session's worktree, with the same environment as the session's agent.
type JobWork struct {
	JobStarted
	Session SessionCreated `json:"session"`
}
