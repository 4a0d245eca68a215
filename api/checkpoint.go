package api

import (
	"cmp"
	"time"
)

// The size limits of a checkpoint, in bytes. Only content that is new to git counts.
const (
	MaxCheckpointFile = 20 << 20 // a larger file is left out
	MaxCheckpoint     = 1 << 30  // a checkpoint with more in total is refused
)

// CheckpointReason is why a checkpoint was made.
type CheckpointReason string

// The reasons for a checkpoint.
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
	BeforeWrite   CheckpointReason = "write" // before a file is written through the API
	BeforeLanding CheckpointReason = "landing"
	BeforeRemoval CheckpointReason = "removal"
)

// IsExact reports whether a checkpoint for this reason must match the current commit and conversation,
// and not only the files. A new checkpoint may then be made even though no file has changed.
func (r CheckpointReason) IsExact() bool { return r == BeforeRewind || r == BeforeFork }

// Saved is a copy of a worktree's files at one moment, stored as a git commit. It is the content of a checkpoint.
type Saved struct {
	Commit   string   `json:"commit"`
	Tree     string   `json:"tree"`
	Head     string   `json:"head,omitempty" doc:"The commit that was checked out. It is the parent of the checkpoint's commit."`
	Verbatim string   `json:"verbatim,omitempty" doc:"A tree with the exact bytes of the files. It is set only if git would convert a file, such as its line endings, and is the tree of the commit's second parent."`
	LeftOut  []string `json:"left_out,omitempty" doc:"The first 100 changed files that were not saved, because they are too large, unreadable, or a nested repository."`
	HalfDone string   `json:"half_done,omitempty" doc:"What git was in the middle of, such as a rebase or a merge. A fork or a rewind refuses such a checkpoint."`
}

// Bytes returns the id of the git tree that holds the saved files byte for byte, with no conversion of line endings.
func (s Saved) Bytes() string { return cmp.Or(s.Verbatim, s.Tree) }

// Conversation is a point in a session's conversation, between two turns.
type Conversation struct {
	Seq       int64     `json:"seq" doc:"The conversation consists of the session's events up to this one, except those in taken_back."`
	TakenBack []Stretch `json:"taken_back,omitempty"`
	Mark      string    `json:"mark,omitempty" doc:"The agent's own id for this point. Empty before its first turn."`
}

// Stretch is a range of events in the log: those with After < seq <= Through. The
// fields named TakenBack list the ranges that rewinds have removed from a conversation.
// A user's message is inside a range if its MessageSettled event is inside that range.
type Stretch struct {
	After   int64 `json:"after"`
	Through int64 `json:"through"`
}

// Has reports whether an event is in the range.
func (s Stretch) Has(seq int64) bool { return s.After < seq && seq <= s.Through }

// Checkpoint is a session's files at one moment.
type Checkpoint struct {
	CheckpointCreated
	Seq          int64        `json:"seq" doc:"The seq of the event that added the checkpoint."`
	Time         time.Time    `json:"time"`
	Conversation Conversation `json:"conversation" doc:"The conversation at the end of the last finished turn."`
}

// CheckpointPage is a page of a session's checkpoints, oldest first.
type CheckpointPage struct {
	Checkpoints []Checkpoint `json:"checkpoints"`
	Cursor      string       `json:"cursor"`
	More        bool         `json:"more"`
}

// NewRewind asks for a session to be put back to a checkpoint.
type NewRewind struct {
	Checkpoint string `json:"checkpoint" minLength:"1" maxLength:"100"`
}

// NewFork asks for a session that starts from a checkpoint of another session, its origin. Fields that
// are left out are copied from the origin.
type NewFork struct {
	Checkpoint string `json:"checkpoint,omitempty" maxLength:"100" doc:"By default, a new checkpoint of the current files."`
	NewSession
}

// Fork says which session and checkpoint a fork started from.
type Fork struct {
	SessionID  string   `json:"session_id"`
	Checkpoint string   `json:"checkpoint"`
	Commit     string   `json:"commit"`
	History    bool     `json:"history,omitempty" doc:"Whether the fork's agent has the conversation up to the checkpoint. If not, it was given a summary, unless it is a shell or a plain command."`
	Mark       string   `json:"mark,omitempty"`
	Worker     string   `json:"worker"`
	LeftOut    []string `json:"left_out,omitempty" doc:"The changed files that the fork lacks, because the checkpoint left them out."`
}
