package api

import "slices"

// SessionCreated makes a queued session.
type SessionCreated struct {
	Title    string            `json:"title"`
	Agent    string            `json:"agent"`
	Command  []string          `json:"command,omitempty"`
	Protocol Protocol          `json:"protocol"`
	Runtime  string            `json:"runtime"`
	Image    string            `json:"image,omitempty"`
	Offline  bool              `json:"offline,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Repo     string            `json:"repo"`
	Base     string            `json:"base,omitempty"`
	Worktree bool              `json:"worktree"`
	EnvNames []string          `json:"env_names,omitempty"`
	Size
	Settings
	MaySpawn   bool   `json:"may_spawn,omitempty"`
	Parent     string `json:"parent,omitempty"`
	Bead       string `json:"bead,omitempty"`
	Dispatched bool   `json:"dispatched,omitempty"`
	Untitled   bool   `json:"untitled,omitempty" doc:"It takes its bead's title."`
	Note       string `json:"note,omitempty" doc:"The prompt of a session with a bead. It follows the bead's text in the first message."`
	Fork       *Fork  `json:"fork,omitempty"`
	Race       string `json:"race,omitempty"`
	// AgentCommand is set when the command that was asked for runs Claude Code or Codex.
	AgentCommand []string `json:"agent_command,omitempty" doc:"The command line that starts the agent, in place of the configured one."`
}

// SessionConfigured changes the approvals and the budget that it names. A model
// is only asked for: ModelChanged follows if the agent takes it, or at once if
// the session has ended.
type SessionConfigured struct {
	Settings
}

// SessionWaiting says why no worker has taken a queued session.
type SessionWaiting struct {
	Reason string `json:"reason"`
}

// SessionAssigned says that a worker took the session, which is now starting.
type SessionAssigned struct {
	Worker string `json:"worker"`
}

// SessionPreparing says what a starting session waits for, such as an image. It is empty once that is over.
type SessionPreparing struct {
	Step string `json:"step"`
}

// WorktreeCreated gives the session its worktree, and its repo's top folder.
type WorktreeCreated struct {
	Repo     string   `json:"repo"`
	Worktree Worktree `json:"worktree"`
	Notices  []string `json:"notices,omitempty"`
}

// RepoMoved says where a session's repository is now, after it was moved and its worktrees were repaired.
type RepoMoved struct {
	Repo string `json:"repo"`
}

// WorktreeChanged gives the new totals of the session's diff.
type WorktreeChanged struct {
	Changes
}

// SessionLaunched says that the terminal exists. Setup may still be running in it.
type SessionLaunched struct {
	Capabilities []Capability `json:"capabilities"`
	Port         int          `json:"port"`
	Protocol     Protocol     `json:"protocol"`
}

// StatusChanged gives a live session's new status.
type StatusChanged struct {
	Status  Status `json:"status"`
	Guessed bool   `json:"guessed"`
}

// TurnCancelled says that someone interrupted the session.
type TurnCancelled struct{}

// StopRequested says that someone asked for the session to end.
type StopRequested struct{}

// SessionEnded ends the session. Its status is no longer a guess.
type SessionEnded struct {
	Reason   EndReason `json:"reason"`
	ExitCode *int      `json:"exit_code,omitempty"`
	Error    string    `json:"error,omitempty"`
}

// SessionResumed queues an ended session again, and clears how it ended.
type SessionResumed struct{}

// RemovalRequested says that someone asked for the session to be removed.
type RemovalRequested struct {
	RemoveOptions
}

// SessionRemoved takes the session off every list. Its events stay.
type SessionRemoved struct {
	Removal
	Usage *Usage `json:"usage,omitempty" doc:"What the session used in all, which stays counted after its other events are pruned."`
}

// MessageCreated adds a whole message. A user's is queued; an assistant's is delivered.
type MessageCreated struct {
	ID       string `json:"id"`
	Role     string `json:"role" enum:"user,assistant"`
	Text     string `json:"text"`
	Steer    bool   `json:"steer,omitempty"`
	Typed    bool   `json:"typed,omitempty" doc:"It was typed in the agent's terminal, and not sent through Andon."`
	Composed bool   `json:"composed,omitempty" doc:"Andon wrote it, and may reformat it for an agent that reads one line at a time."`
}

// MessageDispatched says that a message has gone to wait beside the agent.
type MessageDispatched struct {
	ID string `json:"id"`
}

// MessageSettled gives a message its last state.
type MessageSettled struct {
	ID     string       `json:"id"`
	State  MessageState `json:"state"`
	Error  string       `json:"error,omitempty"`
	NoTurn bool         `json:"no_turn,omitempty" doc:"It was a command to the agent's own interface, such as /compact, and started no turn."`
}

// InputSent is the audit of one input call. It never holds what was typed.
type InputSent struct {
	Mode    InputMode `json:"mode"`
	Length  int       `json:"length" doc:"In bytes."`
	Control []string  `json:"control,omitempty" doc:"The control keys or the signal among it."`
	Failed  string    `json:"failed,omitempty" doc:"The problem's code, if it was not delivered."`
}

func (SessionCreated) EventType() string    { return "session.created" }
func (SessionConfigured) EventType() string { return "session.configured" }
func (SessionWaiting) EventType() string    { return "session.waiting" }
func (SessionAssigned) EventType() string   { return "session.assigned" }
func (SessionPreparing) EventType() string  { return "session.preparing" }
func (WorktreeCreated) EventType() string   { return "worktree.created" }
func (RepoMoved) EventType() string         { return "repo.moved" }
func (WorktreeChanged) EventType() string   { return "worktree.changed" }
func (SessionLaunched) EventType() string   { return "session.launched" }
func (StatusChanged) EventType() string     { return "session.status" }
func (TurnCancelled) EventType() string     { return "turn.cancelled" }
func (StopRequested) EventType() string     { return "stop.requested" }
func (SessionEnded) EventType() string      { return "session.ended" }
func (SessionResumed) EventType() string    { return "session.resumed" }
func (RemovalRequested) EventType() string  { return "removal.requested" }
func (SessionRemoved) EventType() string    { return "session.removed" }
func (MessageCreated) EventType() string    { return "message.created" }
func (MessageDispatched) EventType() string { return "message.dispatched" }
func (MessageSettled) EventType() string    { return "message.settled" }
func (InputSent) EventType() string         { return "input.sent" }

var payloads = []Payload{
	SessionCreated{}, SessionWaiting{}, WorkerDrained{}, SessionAssigned{}, SessionPreparing{}, WorktreeCreated{}, WorktreeChanged{}, SessionLaunched{},
	StatusChanged{}, TurnCancelled{}, StopRequested{}, SessionEnded{}, SessionResumed{},
	RemovalRequested{}, SessionRemoved{},
	MessageCreated{}, MessageDispatched{}, MessageSettled{}, InputSent{}, SessionConfigured{},
	TurnStarted{}, TurnRetrying{}, TurnFinished{}, WorkFinished{}, ThinkingCreated{}, ToolStarted{}, ToolFinished{},
	PlanUpdated{}, UsageAdded{}, ModelChanged{}, ModelsListed{}, AgentWarned{},
	EscalationOpened{}, EscalationClosed{}, ToolAllowed{}, RuleAdded{}, RuleRemoved{},
	JobStarted{}, JobFinished{}, FileWritten{},
	LandRequested{}, LandStarted{}, LandSucceeded{}, LandFailed{}, PullRequestOpened{}, ConflictsChanged{},
	CommentSaved{}, CommentRemoved{}, ReviewSent{}, DispatchConfigured{}, BeadAssigned{}, BeadTouched{},
	CheckpointCreated{}, RewindRequested{}, RewindStarted{}, Rewound{}, RewindFailed{},
	RaceStarted{}, RacePinned{}, RacePicked{}, CheckStarted{}, CheckFinished{},
	TokenCreated{}, TokenRevoked{}, WorkerForgotten{}, RepoMoved{},
}

// Payloads has one value of each kind of payload.
func Payloads() []Payload { return slices.Clone(payloads) }
