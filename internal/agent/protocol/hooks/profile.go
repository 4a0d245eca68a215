package hooks

import (
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// Profile describes one agent with hooks.
type Profile struct {
	// Terminal describes the agent's screen and keys.
	Terminal tty.Profile
	// NewDialect makes the dialect, which reports what it learns to the tracker.
	NewDialect func(*Tracker) Dialect

	// HiddenDialog is set if the agent shows its own approval dialog only after the hook has returned without an answer.
	HiddenDialog *HiddenDialog
	// QueuesSteers is true if the agent submits a steering message only at the next step of its reply.
	QueuesSteers bool
	// HaltsAtTools is true if the output of a PreToolUse hook can end the agent's reply.
	HaltsAtTools bool
	// StopSubagentsKeys are the keys that stop the agent's background sub-agents.
	StopSubagentsKeys []string
	// CommandEnd is typed after a lone /word. Without it, the agent would complete the word to the most similar command.
	CommandEnd string
}

// HiddenDialog says how to answer an approval dialog that the agent hides while the hook is running. When a
// person presses a key in the terminal, the hook returns without an answer, so that the dialog appears. If
// the answer then comes through Andon after all, it must be typed into that dialog.
type HiddenDialog struct {
	AllowKey, DenyKey string
	// IsFor reports whether the dialog on the screen is the one for this permission request.
	IsFor func(view tty.View, request Event) bool
}

// Dialect is the code that differs between agents with hooks. The first two methods are called before the
// agent starts. The Read methods and IsResumable are called with the tracker's lock held.
type Dialect interface {
	// PrepareSandbox answers the agent's first-run questions in advance, and returns argv with any flags
	// that this needs. Each sandbox has a new home folder, so the agent would otherwise ask every time.
	// It may mark the worktree as trusted, and is therefore called only in a sandbox.
	PrepareSandbox(argv, env []string) []string
	// Arguments returns argv with Andon's hooks, and with a mode in which the agent asks for approval.
	// If conversationID is not empty, the result resumes that conversation.
	Arguments(argv, env []string, conversationID string) ([]string, error)

	// ReadHook updates the turn's background tasks from a hook of the agent or of a sub-agent.
	ReadHook(e Event)
	// ReadTranscriptLine applies one line of a transcript.
	ReadTranscriptLine(from *Transcript, line []byte)
	// ReadScreen applies what only the screen shows. It is called a few times a second during a turn.
	ReadScreen(text string)

	// IsResumable reports whether the next run should resume the conversation that has this transcript.
	IsResumable(transcriptPath string) bool
	// IsProse reports whether a message starts with a slash command that only this agent has,
	// followed by more words than that command takes.
	IsProse(message string) bool
}

// Patterns for tty.Profile that hold for the agents with hooks.
var (
	// ShellEscape matches a leading !, which runs the rest of the message in a shell.
	ShellEscape = lazyregexp.New(`^!`)
	// UnfinishedEnd matches a final backslash or @word, after which Enter adds a line or picks a file.
	UnfinishedEnd = lazyregexp.New(`(\\|(^|\s)@\S*)$`)
)
