package api

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The defaults for the fields of a NewSession.
const (
	DefaultAgent   = "shell"
	DefaultRuntime = "tmux"
	DefaultCols    = 120
	DefaultRows    = 32
)

// Protocol is how Andon communicates with an agent.
type Protocol string

// The protocols. All except ProtocolTerminal are structured, which means that Andon gets the conversation as data.
const (
	ProtocolTerminal Protocol = "terminal"
	ProtocolPi       Protocol = "pi"
	ProtocolACP      Protocol = "acp"
)

// Status is what a session is doing now.
type Status string

// The statuses of a session.
const (
	Queued      Status = "queued"      // no worker has taken it yet
	Starting    Status = "starting"    // its worktree and setup are under way
	Working     Status = "working"     // the program is busy
	Prompting   Status = "prompting"   // the program waits for a human
	Idle        Status = "idle"        // the program waits for work
	Unreachable Status = "unreachable" // its worker is silent; the program may still run
	Ended       Status = "ended"
)

// Running reports whether the session's program is known to be up.
func (s Status) Running() bool { return s == Working || s == Prompting || s == Idle }

// EndReason is why a session ended.
type EndReason string

// The reasons for the end of a session.
const (
	Exited  EndReason = "exited"  // the program finished by itself
	Stopped EndReason = "stopped" // someone stopped it
	Failed  EndReason = "failed"  // it could not start
	Lost    EndReason = "lost"    // it vanished, as in a reboot
)

// Capability is something that a session can do. Clients use capabilities to decide which tabs and buttons to show.
type Capability string

// The capabilities of a session.
const (
	CanStream  Capability = "stream" // live output; without it the screen is polled
	CanInput   Capability = "input"  // without it the terminal is read-only
	CanResize  Capability = "resize"
	CanDiff    Capability = "diff"    // it runs in a git repository
	CanConfine Capability = "confine" // it runs in a sandbox, on a copy of its worktree
	CanChat    Capability = "chat"    // its conversation is in the log, and its terminal is a shell
	CanModel   Capability = "model"
	CanBudget  Capability = "budget"
	CanHistory Capability = "history" // a rewind or a fork also restores its conversation
)

// Session is one agent or program, together with the place where it works.
type Session struct {
	ID            string            `json:"id"`
	Seq           int64             `json:"seq" doc:"The last event that changed the session. To follow the log from this state, skip events up to this one."`
	Tenant        string            `json:"tenant"`
	Title         string            `json:"title"`
	Agent         string            `json:"agent" doc:"The agent's name, or the program's for a plain command."`
	Command       []string          `json:"command,omitempty"`
	Protocol      Protocol          `json:"protocol"`
	Runtime       string            `json:"runtime"`
	Image         string            `json:"image,omitempty"`
	Labels        map[string]string `json:"labels,omitempty" doc:"The labels that the session's worker must have."`
	QueueReason   string            `json:"queue_reason,omitempty" doc:"Why no worker has taken the session yet."`
	Capabilities  []Capability      `json:"capabilities" doc:"Empty until the session is first launched."`
	Repo          string            `json:"repo"`
	Worktree      *Worktree         `json:"worktree,omitempty" doc:"Absent until it is created, and for a session that runs in the repo itself."`
	Changes       Changes           `json:"changes"`
	Worker        string            `json:"worker,omitempty"`
	Port          int               `json:"port,omitempty" doc:"The value of ANDON_PORT in the session."`
	Notices       []string          `json:"notices" doc:"Notes for the user about how the session was set up."`
	CreatedAt     time.Time         `json:"created_at"`
	Status        Status            `json:"status"`
	StatusGuessed bool              `json:"status_guessed" doc:"The status comes from output activity, not from the agent."`
	Activity      string            `json:"activity,omitempty" doc:"The title of the last tool call in this turn, or what a starting session is waiting for."`
	LastTurn      *TurnFinished     `json:"last_turn,omitempty" doc:"Absent during a turn."`
	Finished      bool              `json:"finished" doc:"The agent said that it was done, or ended a turn with nothing waiting. This is never guessed."`
	Waiting       []Waiting         `json:"waiting" doc:"The session's open escalations, oldest first."`
	Usage         Usage             `json:"usage"`
	Model         string            `json:"model,omitempty"`
	Approvals     Approvals         `json:"approvals"`
	BudgetUSD     float64           `json:"budget_usd,omitempty"`
	MaySpawn      bool              `json:"may_spawn,omitempty"`
	Parent        string            `json:"parent,omitempty" doc:"The session whose agent started this one."`
	Bead          string            `json:"bead,omitempty"`
	Assignment    *Assignment       `json:"assignment,omitempty" doc:"The session's bead, once it has been claimed."`
	Dispatched    bool              `json:"dispatched,omitempty"`
	Conflicts     []Clash           `json:"conflicts" doc:"What the session's work would conflict with."`
	Landing       *Landing          `json:"landing,omitempty"`
	Landed        bool              `json:"landed,omitempty" doc:"The session has landed at least once."`
	LandedOnBase  bool              `json:"landed_on_base,omitempty" doc:"The session has landed on its base. For a session with no base, any branch counts."`
	Turns         int               `json:"turns,omitempty" doc:"How many turns have started."`
	Checkpoint    string            `json:"checkpoint,omitempty" doc:"The checkpoint that the files were last saved as, or rewound to."`
	Rewinding     bool              `json:"rewinding,omitempty"`
	Rewound       *Rewound          `json:"rewound,omitempty" doc:"The result of the latest rewind."`
	TakenBack     []Stretch         `json:"taken_back,omitempty" doc:"The events that rewinds have removed from the conversation."`
	Fork          *Fork             `json:"fork,omitempty"`
	Race          string            `json:"race,omitempty" doc:"The race in which the session is an entrant."`
	EndedAt       *time.Time        `json:"ended_at,omitempty"`
	EndReason     EndReason         `json:"end_reason,omitempty"`
	ExitCode      *int              `json:"exit_code,omitempty" doc:"128 plus the signal's number if a signal ended it."`
	Error         string            `json:"error,omitempty"`
}

// IsPlain reports whether the session runs a shell or a plain command, and not a coding agent. Such a
// program would execute a message as input.
func (s Session) IsPlain() bool { return s.Agent == DefaultAgent || len(s.Command) > 0 }

// IsOverBudget reports whether the session has used up its budget. It then takes no messages until the budget is raised.
func (s Session) IsOverBudget() bool { return s.BudgetUSD > 0 && s.Usage.Cost() >= s.BudgetUSD }

// BudgetSummary returns a sentence that says how much of its budget the session has spent.
func (s Session) BudgetSummary() string {
	return fmt.Sprintf("the session has spent $%.4g of its budget of $%.4g", s.Usage.Cost(), s.BudgetUSD)
}

// Waiting is a summary of an open escalation: an approval, a question or an alert that waits for a person.
type Waiting struct {
	ID    string         `json:"id"`
	Kind  EscalationKind `json:"kind"`
	Title string         `json:"title"`
	Cause Cause          `json:"cause,omitempty"`
}

// Can reports whether the session has a capability.
func (s Session) Can(c Capability) bool { return slices.Contains(s.Capabilities, c) }

// NewSession asks for a session. Every field is optional.
type NewSession struct {
	Repo       string            `json:"repo,omitempty" doc:"A path on the worker, or a git URL. By default, where the core was started."`
	Agent      string            `json:"agent,omitempty" doc:"By default, shell."`
	Command    []string          `json:"command,omitempty" doc:"An argv to run in place of an agent."`
	Prompt     string            `json:"prompt,omitempty" doc:"The first message."`
	Title      string            `json:"title,omitempty"`
	Base       string            `json:"base,omitempty" doc:"Where the branch starts. By default, the repo's current commit."`
	Worktree   *bool             `json:"worktree,omitempty" doc:"If false, the session runs in repo itself, which may then be any folder."`
	Env        map[string]string `json:"env,omitempty" doc:"Environment variables. Only their names are written to the log."`
	CallerEnv  map[string]string `json:"caller_env,omitempty" doc:"The caller's own variables. Only a session on the core's machine gets them, outside any sandbox. They never enter the store or a backup."`
	Cols       int               `json:"cols,omitempty" minimum:"0" maximum:"1000"`
	Rows       int               `json:"rows,omitempty" minimum:"0" maximum:"1000"`
	Runtime    string            `json:"runtime,omitempty" doc:"By default, tmux."`
	Image      string            `json:"image,omitempty" maxLength:"500" doc:"For a runtime that has images. By default, the config's."`
	Offline    bool              `json:"offline,omitempty" doc:"Turns the network off. Only a sandbox can."`
	Labels     map[string]string `json:"labels,omitempty" maxProperties:"32" doc:"Only a worker with all of these labels takes the session."`
	Bead       string            `json:"bead,omitempty" maxLength:"200" doc:"A bead to claim. Its text is the first message, followed by any prompt."`
	Dispatched bool              `json:"dispatched,omitempty" doc:"The repo's dispatch manages the session, which stops once it has landed."`
	Settings
	MaySpawn bool `json:"may_spawn,omitempty" doc:"Lets the agent start other sessions that ask for approvals, and watch, message and stop those."`
}

// IsPlain reports whether the request is for a shell or a plain command.
func (s NewSession) IsPlain() bool {
	return s.Agent == "" || strings.EqualFold(s.Agent, DefaultAgent) || len(s.Command) > 0
}

// Settings are the values that can be changed while a session runs. A field that is left out stays as it is.
type Settings struct {
	Model     string    `json:"model,omitempty" maxLength:"200"`
	Approvals Approvals `json:"approvals,omitempty" doc:"By default, ask."`
	BudgetUSD float64   `json:"budget_usd,omitempty" minimum:"0" doc:"The most that the session may cost in total."`
	NoBudget  bool      `json:"no_budget,omitempty" doc:"Removes the budget that the session has, or that a fork would inherit."`
}

// Check refuses the settings that an agent would ignore. has lists that agent's capabilities.
func (s Settings) Check(agent string, has []Capability) error {
	switch {
	case s.BudgetUSD > 0 && s.NoBudget:
		return Invalid(CodeBadBudget, "a budget can't be both set and lifted").WithHint("leave out budget_usd or no_budget")
	case s.BudgetUSD > 0 && !slices.Contains(has, CanBudget):
		return Invalid(CodeBudgetUnenforceable, "a budget can't be enforced: %s does not report its cost", agent).
			WithHint("leave the budget out, or choose an agent that does")
	case s.Model != "" && !slices.Contains(has, CanModel):
		return Invalid(CodeModelUnsupported, "Andon can't choose the model of %s", agent).WithHint("choose it in the agent itself")
	}
	return nil
}

// SessionPage is a page of sessions, oldest first.
type SessionPage struct {
	Sessions []Session `json:"sessions"`
	Cursor   string    `json:"cursor" doc:"A cursor for the next page. It is also a cursor for the events that were logged after the first page was read."`
	More     bool      `json:"more"`
}

// Snapshot is the state of a session at the position Cursor in the log.
type Snapshot struct {
	Session     Session      `json:"session"`
	Messages    []Message    `json:"messages"`
	Escalations []Escalation `json:"escalations"`
	Cursor      string       `json:"cursor"`

	MessagesOmitted    int `json:"messages_omitted,omitempty" doc:"How many earlier messages were left out to keep the messages under about 4 MiB. The session's events have them all."`
	EscalationsOmitted int `json:"escalations_omitted,omitempty" doc:"The same for escalations. Open ones are left out last."`
}

// RemoveOptions say under which conditions a session may be removed.
type RemoveOptions struct {
	Force    bool `json:"force,omitempty"`     // save unsaved work to the trash, then remove
	IfMerged bool `json:"if_merged,omitempty"` // refuse unless the base has all its commits
	KeepBead bool `json:"keep_bead,omitempty"` // don't release the bead; set by the core when other entrants of the race still need it
}

// Removal says where the work of a removed session was kept.
type Removal struct {
	KeptBranch string   `json:"kept_branch,omitempty" doc:"The session's branch, if it was not merged."`
	TrashRef   string   `json:"trash_ref,omitempty" doc:"The git ref that holds the session's unsaved work."`
	KeptRefs   []string `json:"kept_refs,omitempty" doc:"The checkpoints that hold the only copy of some work: what a rewind discarded, or what was in a folder that had been deleted."`
	TrashDir   string   `json:"trash_dir,omitempty" doc:"The session's folder in the trash, which holds kept_dir and ignored_dir."`
	KeptDir    string   `json:"kept_dir,omitempty" doc:"The folder with work that is not in git, such as a nested repository or a file that looks like a secret. It never expires."`
	KeptPaths  []string `json:"kept_paths,omitempty" doc:"The first 100 paths in kept_dir, relative to it."`
	IgnoredDir string   `json:"ignored_dir,omitempty" doc:"The folder in which the session's ignored files are kept for 14 days."`
}
