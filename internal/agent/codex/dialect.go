package codex

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/hooks"
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

var (
	insertMode = lazyregexp.New(`\b(INSERT|REPLACE|Vim: Insert)\b`)
	// retryNotice is the only sign of a failing model until Codex gives up. It captures its first word, the attempt and any error.
	retryNotice = lazyregexp.New(`(?im)^\S (Reconnecting)\W+(\d+)/\d+.*(?:\n\s*└ (.+))?`)
	// proseAfterCommand matches a slash command that is followed by more words than it takes. Commands that take no
	// arguments are not listed, because Codex itself treats such a command as text if words follow it.
	proseAfterCommand = lazyregexp.New(`^/(cd|fork|keymap|pets|raw|tui|voice)\s+\S+\s+\S`)
	// startsWork matches the tools whose work may become visible only after the reply has ended.
	startsWork = lazyregexp.New(`(spawn_agent|send_input|resume_agent|followup_task|create_goal)$`)
)

func newDriver(c *agent.Controller) agent.Driver {
	return hooks.NewDriver(c, hooks.Profile{
		Terminal: tty.Profile{
			CancelKey:        "Escape",
			ShellCommand:     hooks.ShellEscape,
			UnfinishedEnd:    hooks.UnfinishedEnd,
			PromptChar:       "›",
			InsertMode:       insertMode,
			CursorShowsFocus: true,
			IsLoading:        lacksStatusLine,
			HooksHint:        "type /hooks in its terminal, and trust them",
		},
		NewDialect:   func(tracker *hooks.Tracker) hooks.Dialect { return dialect{controller: c, tracker: tracker} },
		HiddenDialog: &hooks.HiddenDialog{AllowKey: "y", DenyKey: "Escape", IsFor: isApprovalDialogFor},
		QueuesSteers: true,
		CommandEnd:   " ",
	})
}

// lacksStatusLine recognizes the screen that Codex shows while it loads, which has only a row of hints below the input line.
func lacksStatusLine(screen agent.Screen) bool {
	const gapAndHints = 2
	return strings.Join(screen.Rows[min(screen.CursorY+1+gapAndHints, len(screen.Rows)):], "") == ""
}

func isApprovalDialogFor(view tty.View, request hooks.Event) bool {
	use := request.ToolUse()
	return strings.Contains(view.Text(), "Yes, proceed (y)") && (use.Kind != api.ToolCommand || view.Shows("$ "+use.Command))
}

// dialect implements hooks.Dialect.
type dialect struct {
	controller *agent.Controller
	tracker    *hooks.Tracker
}

func (d dialect) ReadHook(e hooks.Event) {
	switch {
	case e.Name == hooks.SubagentStart && e.Transcript != "" && !d.tracker.IsMainTranscript(e.Transcript):
		d.tracker.Transcripts.FollowFromEnd(e.Transcript, e.Subagent)
		d.tracker.Turn.AddSubagent(e.Subagent)
	case e.Name == hooks.PostToolUse && e.Subagent == "" && startsWork().MatchString(e.Tool):
		d.tracker.Turn.MayResume = true
	}
}

func (d dialect) ReadScreen(text string) {
	if notice := retryNotice().FindStringSubmatch(text); notice != nil {
		attempt, _ := strconv.Atoi(notice[2]) // The pattern matches only digits.
		d.tracker.Retrying(attempt, cmp.Or(notice[3], notice[1]))
	}
}

func (dialect) IsProse(message string) bool { return proseAfterCommand().MatchString(message) }
