package api

import (
	"cmp"
	"time"
)

// The limits of a checkpoint, in bytes. They count only what git does not have yet.
const (
	MaxCheckpointFile = 20 << 20 // a larger file is left out
	MaxCheckpoint     = 1 << 30  // more than this in all is refused
)

// CheckpointReason is why a checkpoint was made.
type CheckpointReason string

// The reasons.
const (
	AtStart       CheckpointReason = "start"
	BeforeTurn    CheckpointReason = "before_turn" // someone else changed files since the last turn
	AfterTurn     CheckpointReason = "turn"
	WhenQuiet     CheckpointReason = "quiet"
	AtEnd         CheckpointReason = "end"
	OnRequest     CheckpointReason = "request"
	BeforeRewind  CheckpointReason = "rewind"
	BeforeFork    CheckpointReason = "fork"
	BeforeCheck   CheckpointReason = "check"
	BeforeWrite   CheckpointReason = "write" // of a file, through the API
	BeforeLanding CheckpointReason = "landing"
	BeforeRemoval CheckpointReason = "removal"
)

// IsExact reports whether the checkpoint must also have the branch and the
// conversation as they are now, and so may repeat the files of the last one.
func (r CheckpointReason) IsExact() bool { return r == BeforeRewind || r == BeforeFork }

// Saved is a worktree as a commit.
type Saved struct {
	Commit   string   `json:"commit"`
	Tree     string   `json:"tree"`
	Head     string   `json:"head,omitempty" doc:"The commit that was checked out, which is its parent."`
	Verbatim string   `json:"verbatim,omitempty" doc:"The tree of its second parent, which it has if git would change the bytes of a file, as by its line ends."`
	LeftOut  []string `json:"left_out,omitempty" doc:"Changed files that it does not hold: too large, unreadable, or a nested repository. The first 100."`
	HalfDone string   `json:"half_done,omitempty" doc:"What git was in the middle of, such as a rebase or a merge. A fork or a rewind refuses such a checkpoint."`
}

// Bytes gives the tree that has the files exactly as they were.
func (s Saved) Bytes() string { return cmp.Or(s.Verbatim, s.Tree) }

// CheckpointCreated adds a checkpoint. A worker says what it saved and why, and the core where that belongs.
type CheckpointCreated struct {
	ID     string           `json:"id"`
	Number int              `json:"number" doc:"Counts from 1 in each session, and will do for the id."`
	Reason CheckpointReason `json:"reason"`
	Saved
	Previous string `json:"previous,omitempty" doc:"The checkpoint that the files were last at. The diff from there is what this one adds."`
	Turns    []int  `json:"turns,omitempty" doc:"The turns whose work it adds, counted from 1. There are several if they ended while nobody could save them apart."`
	Overlaps bool   `json:"overlaps,omitempty" doc:"The next turn had begun to change files, so it may hold some of that too."`
	MidTurn  bool   `json:"mid_turn,omitempty" doc:"Its last turn had not ended."`
}

// Conversation is a point in a session's conversation, between two turns.
type Conversation struct {
	Seq       int64     `json:"seq" doc:"It has the session's events up to this one, less those taken back."`
	TakenBack []Stretch `json:"taken_back,omitempty"`
	Mark      string    `json:"mark,omitempty" doc:"The agent's own name for the point. Empty before its first turn."`
}

// Stretch is the events with After < seq <= Through. A user's message counts where it was settled.
type Stretch struct {
	After   int64 `json:"after"`
	Through int64 `json:"through"`
}

// Has reports whether an event is in the stretch.
func (s Stretch) Has(seq int64) bool { return s.After < seq && seq <= s.Through }

// Checkpoint is a session's files at one moment.
type Checkpoint struct {
	CheckpointCreated
	Seq          int64        `json:"seq" doc:"Of the event that added it."`
	Time         time.Time    `json:"time"`
	Conversation Conversation `json:"conversation" doc:"As of the last turn that had ended."`
}

// CheckpointPage is a page of a session's checkpoints, oldest first.
type CheckpointPage struct {
	Checkpoints []Checkpoint `json:"checkpoints"`
	Cursor      string       `json:"cursor"`
	More        bool         `json:"more"`
}

// NewRewind asks for a session to be taken back.
type NewRewind struct {
	Checkpoint string `json:"checkpoint" minLength:"1" maxLength:"100"`
}

// RewindRequested queues a rewind. Messages wait until it has ended.
type RewindRequested struct {
	Checkpoint   string        `json:"checkpoint"`
	Files        Saved         `json:"files"`
	Conversation *Conversation `json:"conversation,omitempty" doc:"Absent if the agent can't go back."`
}

// RewindStarted says that the files have been saved as they were, and are about to change.
type RewindStarted struct {
	Undo string `json:"undo"`
}

// Rewound says that the files are back at a checkpoint.
type Rewound struct {
	Checkpoint   string    `json:"checkpoint"`
	Undo         string    `json:"undo" doc:"The checkpoint to rewind to in order to undo this."`
	Conversation bool      `json:"conversation" doc:"Whether that went back too. It does in a session that has the capability history."`
	TakenBack    []Stretch `json:"taken_back" doc:"All the events that are now out of the conversation. It replaces what earlier rewinds said."`
	Kept         []string  `json:"kept" doc:"Files that were left as they are, because no checkpoint holds them. The first 100."`
	Notice       string    `json:"notice,omitempty" doc:"What did not go back, in words."`
}

// RewindFailed ends a rewind that was refused or, after RewindStarted, cut short.
type RewindFailed struct {
	Checkpoint string `json:"checkpoint"`
	Error      string `json:"error"`
}

// NewFork asks for a session that starts from another's checkpoint. What it leaves out is as in that session.
type NewFork struct {
	Checkpoint string `json:"checkpoint,omitempty" maxLength:"100" doc:"By default, one that is made now."`
	NewSession
}

// Fork says where a session came from.
type Fork struct {
	SessionID  string   `json:"session_id"`
	Checkpoint string   `json:"checkpoint"`
	Commit     string   `json:"commit"`
	History    bool     `json:"history,omitempty" doc:"Its agent has the conversation up to there. Otherwise it was handed an account, unless it is a shell or a plain command."`
	Mark       string   `json:"mark,omitempty"`
	Worker     string   `json:"worker"`
	LeftOut    []string `json:"left_out,omitempty" doc:"The changed files that it lacks, because the checkpoint does."`
}

func (CheckpointCreated) EventType() string { return "checkpoint.created" }
func (RewindRequested) EventType() string   { return "rewind.requested" }
func (RewindStarted) EventType() string     { return "rewind.started" }
func (Rewound) EventType() string           { return "rewind.finished" }
func (RewindFailed) EventType() string      { return "rewind.failed" }
