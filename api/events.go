package api

// This file has every type of event. To add one:
//
//  1. Declare its payload here, with the methods EventType and traits, and add it to the end of payloads.
//  2. If its Effect has ChangesSession, add a case to internal/core/session/apply.go.
//     If it has ChangesTables, add a case to internal/core/store/projections.go.
//  3. Run make generate, and write the text that the web page shows for the event.
//
// The build or a test fails until each step is done. Tests may ask for two more things. If the
// traits have no Text, the CLI needs its own text for the event. If the event changes state or
// comes from the core, the core's test with random histories needs a step that produces it.

// payloads has one value of each type of payload, in the order of the OpenAPI file.
var payloads = []knownPayload{
	SessionCreated{}, SessionWaiting{}, WorkerDrained{}, SessionAssigned{}, SessionPreparing{}, WorktreeCreated{},
	WorktreeChanged{}, SessionLaunched{}, StatusChanged{}, TurnCancelled{}, StopRequested{}, SessionEnded{},
	SessionResumed{}, RemovalRequested{}, SessionRemoved{}, MessageCreated{}, MessageDispatched{}, MessageSettled{},
	InputSent{}, SessionConfigured{}, TurnStarted{}, TurnRetrying{}, TurnFinished{}, WorkFinished{},
	ThinkingCreated{}, ToolStarted{}, ToolFinished{}, PlanUpdated{}, UsageAdded{}, ModelChanged{}, ModelsListed{},
	AgentWarned{}, EscalationOpened{}, EscalationClosed{}, ToolAllowed{}, RuleAdded{}, RuleRemoved{}, JobStarted{},
	JobFinished{}, FileWritten{}, LandRequested{}, LandStarted{}, LandSucceeded{}, LandFailed{}, PullRequestOpened{},
	ConflictsChanged{}, CommentSaved{}, CommentRemoved{}, ReviewSent{}, DispatchConfigured{}, BeadAssigned{},
	BeadTouched{}, CheckpointCreated{}, RewindRequested{}, RewindStarted{}, Rewound{}, RewindFailed{}, RaceStarted{},
	RacePinned{}, RacePicked{}, CheckStarted{}, CheckFinished{}, TokenCreated{}, TokenRevoked{}, WorkerForgotten{},
	RepoMoved{},
}

// ---- Sessions ----

// SessionCreated creates a session, which is queued.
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
	Untitled   bool   `json:"untitled,omitempty" doc:"No title was given, so the session takes the title of its bead."`
	Note       string `json:"note,omitempty" doc:"The prompt of a session that has a bead. It follows the bead's text in the first message."`
	Fork       *Fork  `json:"fork,omitempty"`
	Race       string `json:"race,omitempty"`
	// AgentCommand is set if the session was requested as a command that starts a built-in agent.
	AgentCommand []string `json:"agent_command,omitempty" doc:"The command line that starts the agent, in place of the configured one."`
}

func (SessionCreated) EventType() string { return "session.created" }
func (e SessionCreated) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession | ChangesTables, Search: HitTitle, Text: e.Title}
}

// SessionConfigured changes a session's settings. New values for the approvals and the budget apply at
// once. A new model is only requested: ModelChanged follows when the agent accepts the model, or at once
// if the session has ended.
type SessionConfigured struct {
	Settings
}

func (SessionConfigured) EventType() string { return "session.configured" }
func (SessionConfigured) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession}
}

// SessionWaiting says why no worker has taken a queued session.
type SessionWaiting struct {
	Reason string `json:"reason"`
}

func (SessionWaiting) EventType() string { return "session.waiting" }
func (e SessionWaiting) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession, Text: e.Reason}
}

// SessionAssigned says that a worker has taken the session, which is now starting.
type SessionAssigned struct {
	Worker string `json:"worker"`
}

func (SessionAssigned) EventType() string { return "session.assigned" }
func (SessionAssigned) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession}
}

// SessionPreparing says what a starting session is waiting for, such as an image. Step is empty once the wait is over.
type SessionPreparing struct {
	Step string `json:"step"`
}

func (SessionPreparing) EventType() string { return "session.preparing" }
func (SessionPreparing) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession}
}

// WorktreeCreated records the session's worktree, and the top folder of its repo.
type WorktreeCreated struct {
	Repo     string   `json:"repo"`
	Worktree Worktree `json:"worktree"`
	Notices  []string `json:"notices,omitempty"`
}

func (WorktreeCreated) EventType() string { return "worktree.created" }
func (WorktreeCreated) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession}
}

// RepoMoved records the new path of a session's repo, after the repo was moved and its worktrees were repaired.
type RepoMoved struct {
	Repo string `json:"repo"`
}

func (RepoMoved) EventType() string { return "repo.moved" }
func (RepoMoved) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession}
}

// WorktreeChanged records the new totals of the session's diff.
type WorktreeChanged struct {
	Changes
}

func (WorktreeChanged) EventType() string { return "worktree.changed" }
func (WorktreeChanged) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession}
}

// SessionLaunched says that the session's terminal exists. The repo's setup may still be running in it.
type SessionLaunched struct {
	Capabilities []Capability `json:"capabilities"`
	Port         int          `json:"port"`
	Protocol     Protocol     `json:"protocol"`
}

func (SessionLaunched) EventType() string { return "session.launched" }
func (SessionLaunched) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession}
}

// StatusChanged records the new status of a live session.
type StatusChanged struct {
	Status  Status `json:"status"`
	Guessed bool   `json:"guessed"`
}

func (StatusChanged) EventType() string { return "session.status" }
func (StatusChanged) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession, Retention: PrunedFirst}
}

// StopRequested says that someone asked for the session to end.
type StopRequested struct{}

func (StopRequested) EventType() string { return "stop.requested" }
func (StopRequested) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession}
}

// SessionEnded ends the session's current run. A run lasts from a start or a resume to the next end.
type SessionEnded struct {
	Reason   EndReason `json:"reason"`
	ExitCode *int      `json:"exit_code,omitempty"`
	Error    string    `json:"error,omitempty"`
}

func (SessionEnded) EventType() string { return "session.ended" }
func (SessionEnded) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession}
}

// SessionResumed queues an ended session for a new run, and clears how the last run ended.
type SessionResumed struct{}

func (SessionResumed) EventType() string { return "session.resumed" }
func (SessionResumed) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession}
}

// RemovalRequested says that someone asked for the session to be removed.
type RemovalRequested struct {
	RemoveOptions
}

func (RemovalRequested) EventType() string { return "removal.requested" }
func (RemovalRequested) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: LogOnly}
}

// SessionRemoved takes the session off every list. Its events stay in the log until they are pruned.
type SessionRemoved struct {
	Removal
	Usage *Usage `json:"usage,omitempty" doc:"The session's total usage. It is recorded here so that it still counts after the other events are pruned."`
}

func (SessionRemoved) EventType() string { return "session.removed" }
func (SessionRemoved) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession | ChangesTables, Retention: NeverPruned}
}

// ---- Messages and input ----

// MessageCreated adds a complete message. A user's message starts as queued, and an assistant's as delivered.
type MessageCreated struct {
	ID       string `json:"id"`
	Role     string `json:"role" enum:"user,assistant"`
	Text     string `json:"text"`
	Steer    bool   `json:"steer,omitempty"`
	Typed    bool   `json:"typed,omitempty" doc:"The message was typed in the agent's terminal, and not sent through Andon."`
	Composed bool   `json:"composed,omitempty" doc:"Andon wrote the message, and may reformat it for an agent that reads one line at a time."`
}

func (MessageCreated) EventType() string { return "message.created" }
func (e MessageCreated) traits() EventTraits {
	source := FromCore
	if e.Role == RoleAssistant || e.Typed { // A worker can't send a message in a user's name.
		source = FromLiveRun
	}
	return EventTraits{Source: source, Effect: ChangesSession | ChangesTables, Retention: PrunedFirst, Search: HitMessage, Text: e.Text}
}

// MessageDispatched says that a message was sent on to the holder, the process that
// runs the session's programs. There the message waits until the agent can take it.
type MessageDispatched struct {
	ID string `json:"id"`
}

func (MessageDispatched) EventType() string { return "message.dispatched" }
func (MessageDispatched) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession, Retention: PrunedFirst}
}

// MessageSettled records the final state of a message.
type MessageSettled struct {
	ID     string       `json:"id"`
	State  MessageState `json:"state"`
	Error  string       `json:"error,omitempty"`
	NoTurn bool         `json:"no_turn,omitempty" doc:"The message was a command to the agent's own interface, such as /compact, and started no turn."`
}

func (MessageSettled) EventType() string { return "message.settled" }
func (MessageSettled) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession | ChangesTables, Retention: PrunedFirst}
}

// InputSent is the audit record of one input to the terminal. It never contains the text that was typed.
type InputSent struct {
	Mode    InputMode `json:"mode"`
	Length  int       `json:"length" doc:"In bytes."`
	Control []string  `json:"control,omitempty" doc:"The control keys in the input, or the signal."`
	Failed  string    `json:"failed,omitempty" doc:"The problem's code, if the input was not delivered."`
}

func (InputSent) EventType() string { return "input.sent" }
func (InputSent) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: LogOnly, Retention: PrunedFirst}
}

// ---- Turns ----

// TurnStarted says that the agent has started to work.
type TurnStarted struct{}

func (TurnStarted) EventType() string { return "turn.started" }
func (TurnStarted) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession}
}

// TurnRetrying says that a call to the model failed, and that the agent is trying again.
type TurnRetrying struct {
	Attempt int    `json:"attempt"`
	Error   string `json:"error"`
}

func (TurnRetrying) EventType() string { return "turn.retrying" }
func (TurnRetrying) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: LogOnly}
}

// TurnCancelled says that someone interrupted the session.
type TurnCancelled struct{}

func (TurnCancelled) EventType() string { return "turn.cancelled" }
func (TurnCancelled) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession}
}

// TurnFinished says that the agent has stopped working.
type TurnFinished struct {
	Outcome Outcome `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	Cause   Cause   `json:"cause,omitempty" doc:"Set to over_budget if the budget cancelled the turn. The error then has the amounts."`
	Mark    string  `json:"mark,omitempty" doc:"The agent's own id for this point in its history, if it can go back there."`
	Unsaved bool    `json:"unsaved,omitempty" doc:"The turn's files had not been saved when this was logged. A later checkpoint has them."`
}

func (TurnFinished) EventType() string { return "turn.finished" }
func (TurnFinished) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession}
}

// WorkFinished says that nothing more will happen without a human: the agent said that it
// was done, or it ended a turn with no message or escalation waiting.
type WorkFinished struct {
	Outcome Outcome `json:"outcome"`
}

func (WorkFinished) EventType() string { return "work.finished" }
func (WorkFinished) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession}
}

// ThinkingCreated adds a complete piece of the model's reasoning.
type ThinkingCreated struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

func (ThinkingCreated) EventType() string { return "thinking.created" }
func (e ThinkingCreated) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: LogOnly, Retention: PrunedFirst, Text: e.Text}
}

// ToolStarted records a tool call. The call may still need approval.
type ToolStarted struct {
	ID    string   `json:"id"`
	Name  string   `json:"name" doc:"The agent's own name for the tool."`
	Kind  ToolKind `json:"kind"`
	Title string   `json:"title" doc:"The command or the path, or else the name."`
	Input string   `json:"input,omitempty" doc:"The arguments, as JSON."`
}

func (ToolStarted) EventType() string { return "tool.started" }
func (e ToolStarted) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession, Retention: PrunedFirst, Search: HitTool, Text: e.Title}
}

// ToolFinished records the result of a tool call.
type ToolFinished struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
	Output  string  `json:"output"`
	Edits   []Edit  `json:"edits,omitempty"`
}

func (ToolFinished) EventType() string { return "tool.finished" }
func (e ToolFinished) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: LogOnly, Retention: PrunedFirst, Search: HitTool, Text: e.Output}
}

// PlanUpdated replaces the agent's plan.
type PlanUpdated struct {
	Steps []PlanStep `json:"steps"`
}

func (PlanUpdated) EventType() string { return "plan.updated" }
func (PlanUpdated) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: LogOnly, Retention: PrunedFirst}
}

// UsageAdded adds to the session's usage.
type UsageAdded struct {
	Usage
}

func (UsageAdded) EventType() string { return "usage.added" }
func (UsageAdded) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession, Retention: PrunedFirst}
}

// ModelChanged records the model that the agent now uses.
type ModelChanged struct {
	Model string `json:"model"`
}

func (ModelChanged) EventType() string { return "model.changed" }
func (ModelChanged) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession}
}

// ModelsListed lists the models that the agent offers.
type ModelsListed struct {
	Models []string `json:"models"`
}

func (ModelsListed) EventType() string { return "models.listed" }
func (ModelsListed) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: LogOnly}
}

// AgentWarned records a problem that did not end the turn.
type AgentWarned struct {
	Text string `json:"text"`
}

func (AgentWarned) EventType() string { return "agent.warned" }
func (e AgentWarned) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: LogOnly, Text: e.Text}
}

// ---- Escalations and approval rules ----

// EscalationOpened asks for a human's attention.
type EscalationOpened struct {
	Request
}

func (EscalationOpened) EventType() string { return "escalation.opened" }
func (e EscalationOpened) traits() EventTraits {
	source := FromLiveRun
	if e.Cause == CauseBead { // A bead may be closed or released after the run has ended.
		source = FromWorker
	}
	return EventTraits{Source: source, Effect: ChangesSession | ChangesTables}
}

// EscalationClosed says that an escalation was answered or withdrawn.
type EscalationClosed struct {
	ID     string          `json:"id"`
	State  EscalationState `json:"state"`
	Answer *Answer         `json:"answer,omitempty"`
}

func (EscalationClosed) EventType() string { return "escalation.closed" }
func (EscalationClosed) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession | ChangesTables}
}

// ToolAllowed records a tool call that was approved without asking a human.
type ToolAllowed struct {
	Request
	RuleID string `json:"rule_id,omitempty" doc:"The rule that allowed the call. Empty if the session approves everything."`
}

func (ToolAllowed) EventType() string { return "tool.allowed" }
func (ToolAllowed) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: LogOnly, Retention: PrunedFirst}
}

// RuleAdded adds an approval rule.
type RuleAdded struct {
	Rule
}

func (RuleAdded) EventType() string { return "rule.added" }
func (RuleAdded) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesTables, Retention: NeverPruned}
}

// RuleRemoved deletes an approval rule.
type RuleRemoved struct {
	ID string `json:"id"`
}

func (RuleRemoved) EventType() string { return "rule.removed" }
func (RuleRemoved) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesTables, Retention: NeverPruned}
}

// ---- Jobs and files ----

// JobStarted queues a job.
type JobStarted struct {
	ID      string   `json:"id"`
	Command []string `json:"command"`
}

func (JobStarted) EventType() string { return "job.started" }
func (JobStarted) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesTables}
}

// JobFinished ends a job. The job's output is kept by the worker, not in the log.
type JobFinished struct {
	ID       string   `json:"id"`
	State    JobState `json:"state"`
	ExitCode *int     `json:"exit_code,omitempty"`
	Error    string   `json:"error,omitempty"`
}

func (JobFinished) EventType() string { return "job.finished" }
func (JobFinished) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesTables}
}

// FileWritten is the audit record of a file that was written through the API.
type FileWritten struct {
	Path   string `json:"path"`
	Length int    `json:"length"`
}

func (FileWritten) EventType() string { return "file.written" }
func (FileWritten) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: LogOnly}
}

// ---- Landing ----

// LandRequested queues a landing. The defaults of the request are filled in.
type LandRequested struct {
	ID string `json:"id"`
	NewLanding
	DefaultMessage bool `json:"default_message,omitempty" doc:"No message was given. If the agent made commits, their messages replace the title in the message here."`
}

func (LandRequested) EventType() string { return "land.requested" }
func (LandRequested) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession}
}

// LandStarted says that the work was merged in a separate checkout, and is being checked there.
type LandStarted struct {
	ID string `json:"id"`
}

func (LandStarted) EventType() string { return "land.started" }
func (LandStarted) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession}
}

// LandSucceeded says that the branch Into has moved to Commit.
type LandSucceeded struct {
	ID     string `json:"id"`
	Into   string `json:"into"`
	Commit string `json:"commit"`
}

func (LandSucceeded) EventType() string { return "land.succeeded" }
func (LandSucceeded) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession | ChangesTables}
}

// LandFailed says that the work did not land. The branch is unchanged.
type LandFailed struct {
	ID     string      `json:"id"`
	Reason LandFailure `json:"reason"`
	Output string      `json:"output" doc:"The cause, or the end of what the check printed."`
	Paths  []string    `json:"paths,omitempty" doc:"The files that conflict, or that block the landing."`
}

func (LandFailed) EventType() string { return "land.failed" }
func (LandFailed) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession}
}

// PullRequestOpened says that the work was pushed, and that a pull request was opened for it.
type PullRequestOpened struct {
	ID  string `json:"id"`
	URL string `json:"url"`
}

func (PullRequestOpened) EventType() string { return "land.proposed" }
func (PullRequestOpened) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession}
}

// ConflictsChanged replaces the list of the merge conflicts that are predicted for the session's work.
type ConflictsChanged struct {
	Conflicts []Clash `json:"conflicts"`
}

func (ConflictsChanged) EventType() string { return "conflicts.changed" }
func (ConflictsChanged) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession}
}

// ---- Review ----

// CommentSaved adds a draft comment, or replaces the draft with the same id.
type CommentSaved struct {
	Comment
}

func (CommentSaved) EventType() string { return "comment.saved" }
func (CommentSaved) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesTables}
}

// CommentRemoved deletes a comment.
type CommentRemoved struct {
	ID string `json:"id"`
}

func (CommentRemoved) EventType() string { return "comment.removed" }
func (CommentRemoved) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesTables}
}

// ReviewSent says which comments were sent to the agent, and in which message.
type ReviewSent struct {
	MessageID  string   `json:"message_id"`
	CommentIDs []string `json:"comment_ids"`
}

func (ReviewSent) EventType() string { return "review.sent" }
func (ReviewSent) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesTables}
}

// ---- Beads ----

// DispatchConfigured replaces a repo's dispatch settings. The event belongs to no session.
type DispatchConfigured struct {
	Dispatch
}

func (DispatchConfigured) EventType() string { return "dispatch.configured" }
func (DispatchConfigured) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesTables}
}

// BeadAssigned says that the session's bead has been claimed for it.
type BeadAssigned struct {
	Assignment
	Repo string `json:"repo"`
	// Brief is the bead's text. It becomes the session's first message.
	Brief string `json:"brief,omitempty"`
}

func (BeadAssigned) EventType() string { return "bead.assigned" }
func (e BeadAssigned) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession | ChangesTables, Search: HitTitle, Text: e.Title}
}

// BeadTouched records something that a session did to a bead.
type BeadTouched struct {
	BeadTouch
}

func (BeadTouched) EventType() string { return "bead.touched" }
func (BeadTouched) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesTables}
}

// ---- Checkpoints ----

// CheckpointCreated adds a checkpoint. The worker reports what it saved and why.
// The core fills in ID, Number, Previous, Turns and MidTurn.
type CheckpointCreated struct {
	ID     string           `json:"id"`
	Number int              `json:"number" doc:"Counts from 1 in each session. It can be used in place of the id."`
	Reason CheckpointReason `json:"reason"`
	Saved
	Previous string `json:"previous,omitempty" doc:"The checkpoint that the files were at before. The diff from there is what this checkpoint adds."`
	Turns    []int  `json:"turns,omitempty" doc:"The turns whose work this checkpoint adds, counted from 1. There are several if they could not be saved separately."`
	Overlaps bool   `json:"overlaps,omitempty" doc:"The next turn had begun to change files, so the checkpoint may have some of that work too."`
	MidTurn  bool   `json:"mid_turn,omitempty" doc:"The checkpoint's last turn had not ended."`
}

func (CheckpointCreated) EventType() string { return "checkpoint.created" }
func (CheckpointCreated) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession | ChangesTables}
}

// RewindRequested queues a rewind. Messages wait until the rewind has ended.
type RewindRequested struct {
	Checkpoint   string        `json:"checkpoint"`
	Files        Saved         `json:"files"`
	Conversation *Conversation `json:"conversation,omitempty" doc:"Absent if the agent can't rewind its conversation."`
}

func (RewindRequested) EventType() string { return "rewind.requested" }
func (RewindRequested) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession}
}

// RewindStarted says that the current files have been saved as the checkpoint Undo, and are about to change.
type RewindStarted struct {
	Undo string `json:"undo"`
}

func (RewindStarted) EventType() string { return "rewind.started" }
func (RewindStarted) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession}
}

// Rewound says that the files are back at a checkpoint.
type Rewound struct {
	Checkpoint   string    `json:"checkpoint"`
	Undo         string    `json:"undo" doc:"The checkpoint to rewind to in order to undo this."`
	Conversation bool      `json:"conversation" doc:"Whether the conversation was rewound too. That needs the capability history."`
	TakenBack    []Stretch `json:"taken_back" doc:"All events that are no longer part of the conversation. It replaces the lists of earlier rewinds."`
	Kept         []string  `json:"kept" doc:"The first 100 files that were left as they are, because no checkpoint has them."`
	Notice       string    `json:"notice,omitempty" doc:"A description of what was not rewound."`
}

func (Rewound) EventType() string { return "rewind.finished" }
func (Rewound) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession}
}

// RewindFailed ends a rewind that did not complete. If the event follows RewindStarted, the rewind was
// interrupted. Otherwise the rewind was refused.
type RewindFailed struct {
	Checkpoint string `json:"checkpoint"`
	Error      string `json:"error"`
}

func (RewindFailed) EventType() string { return "rewind.failed" }
func (e RewindFailed) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession, Text: e.Error}
}

// ---- Races ----

// RaceStarted creates a race. It belongs to no session. The entrants are created right after it.
type RaceStarted struct {
	ID               string `json:"id"`
	Title            string `json:"title"`
	Repo             string `json:"repo"`
	Bead             string `json:"bead,omitempty"`
	TimeLimitSeconds int    `json:"time_limit_seconds"`
}

func (RaceStarted) EventType() string { return "race.started" }
func (RaceStarted) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesTables}
}

// RacePinned sets the commit that a race starts from. An entrant's worker reports the commit that it
// found at the race's base.
// All entrants start from the first commit that is reported.
type RacePinned struct {
	Commit string `json:"commit"`
}

func (RacePinned) EventType() string { return "race.pinned" }
func (RacePinned) traits() EventTraits {
	return EventTraits{Source: FromLiveRun, Effect: ChangesSession | ChangesTables}
}

// RacePicked records, in each entrant's session, which entrant was picked to land.
type RacePicked struct {
	Winner string `json:"winner"`
}

func (RacePicked) EventType() string { return "race.picked" }
func (RacePicked) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession | ChangesTables}
}

// CheckStarted queues the repo's check, the command that must pass before work lands, for a race's
// entrant that has finished.
type CheckStarted struct {
	ID string `json:"id"`
}

func (CheckStarted) EventType() string { return "check.started" }
func (CheckStarted) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: ChangesSession}
}

// CheckFinished records the result of an entrant's check.
type CheckFinished struct {
	ID         string  `json:"id"`
	Passed     *bool   `json:"passed" doc:"Null if the repo has no check."`
	Output     string  `json:"output" doc:"The end of what the check printed."`
	Tree       string  `json:"tree,omitempty" doc:"The git tree that was checked. Empty if it could not be read."`
	Checkpoint string  `json:"checkpoint,omitempty"`
	Changes    Changes `json:"changes"`
}

func (CheckFinished) EventType() string { return "check.finished" }
func (CheckFinished) traits() EventTraits {
	return EventTraits{Source: FromWorker, Effect: ChangesSession}
}

// ---- Tokens and workers ----

// TokenCreated is the audit record of a new token. It belongs to no session.
type TokenCreated struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Role TokenRole `json:"role" enum:"operator,viewer,worker,metrics"`
}

func (TokenCreated) EventType() string { return "token.created" }
func (TokenCreated) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: LogOnly}
}

// TokenRevoked is the audit record of a revocation. It belongs to no session.
type TokenRevoked struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func (TokenRevoked) EventType() string { return "token.revoked" }
func (TokenRevoked) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: LogOnly}
}

// WorkerDrained is the audit record of a Drain. It belongs to no session.
type WorkerDrained struct {
	Worker string `json:"worker"`
	Drain
}

func (WorkerDrained) EventType() string { return "worker.drained" }
func (WorkerDrained) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: LogOnly}
}

// WorkerForgotten is the audit record of a worker's removal from the list. It belongs to no session.
type WorkerForgotten struct {
	Worker   string `json:"worker"`
	Sessions int    `json:"sessions" doc:"How many sessions were removed with it."`
}

func (WorkerForgotten) EventType() string { return "worker.forgotten" }
func (WorkerForgotten) traits() EventTraits {
	return EventTraits{Source: FromCore, Effect: LogOnly}
}
