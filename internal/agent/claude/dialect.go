package claude

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/cmdline"
	"github.com/andon/andon/internal/agent/protocol/hooks"
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// hooksFile is where a plugin keeps its hooks. The same file is also a valid settings file.
const hooksFile = "hooks/hooks.json"

var (
	insertMode = lazyregexp.New(`-- (INSERT|VISUAL)[A-Z ]* --`)
	// retryNotice is the only sign of a failing model until Claude gives up. It captures the error and the attempt.
	retryNotice       = lazyregexp.New(`(?im)^\S (.+) · retrying in .* · attempt (\d+)/`)
	proseAfterCommand = lazyregexp.New(`^/(changelog|focus|list-agents|mobile|powerup|radio|recap|stickers|terminal-setup|workflows)\s+\S|` +
		`^/(autocompact|branch|cd|color|output-style|tui)\s+\S+\s+\S`)
)

func newDriver(c *agent.Controller) agent.Driver {
	return hooks.NewDriver(c, hooks.Profile{
		Terminal: tty.Profile{
			CancelKey:     "Escape",
			ShellCommand:  hooks.ShellEscape,
			UnfinishedEnd: hooks.UnfinishedEnd,
			PromptChar:    "❯",
			InsertMode:    insertMode,
			HooksHint:     "remove disableAllHooks from Claude Code's settings",
		},
		NewDialect: func(tracker *hooks.Tracker) hooks.Dialect {
			return &dialect{controller: c, tracker: tracker, counted: map[string]countedReply{}}
		},
		HaltsAtTools:      true,
		StopSubagentsKeys: []string{"C-x", "C-k", "C-x", "C-k"},
		CommandEnd:        "\n",
	})
}

// dialect implements hooks.Dialect. The tracker's lock guards it.
type dialect struct {
	controller *agent.Controller
	tracker    *hooks.Tracker

	loggedPromptID string                  // the id of the latest prompt in the transcript
	queuedPrompts  int                     // how many prompts wait in Claude's own queue
	haltReason     string                  // why one of the user's hooks has ended the reply
	counted        map[string]countedReply // by the path of the transcript
}

func (d *dialect) Arguments(argv, _ []string, conversationID string) ([]string, error) {
	plugin := filepath.Join(d.controller.Home, "plugin")
	// An organization can forbid --plugin-dir, so it is used only when a second --settings would replace the user's.
	flags := []string{"--settings", filepath.Join(plugin, hooksFile)}
	if cmdline.HasFlag(argv, "--settings") {
		flags = []string{"--plugin-dir", plugin}
	}
	if !cmdline.HasFlag(argv, "--permission-mode", "--dangerously-skip-permissions") {
		flags = append(flags, "--permission-mode", "default") // Since version 2.1.200, this mode is also called manual.
	}
	if conversationID != "" {
		argv = cmdline.Without(argv, []string{"--resume", "-r", "--session-id", "--from-pr", "--teleport"}, []string{"--continue", "-c", "--fork-session"})
		flags = append(flags, "--resume", conversationID)
	}
	head, tail := cmdline.SplitAt(argv, "--")
	return slices.Concat(head, flags, tail), d.writePlugin(plugin)
}

// writePlugin writes a plugin that contains only Andon's hooks.
func (d *dialect) writePlugin(dir string) error {
	type hook struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	type group struct {
		Hooks []hook `json:"hooks"`
	}
	withTimeout := func(seconds int) []group {
		return []group{{Hooks: []hook{{Type: "command", Command: hooks.Command(d.controller), Timeout: seconds}}}}
	}
	groups := map[string][]group{hooks.PermissionRequest: withTimeout(hooks.ApprovalTimeoutSeconds)}
	for _, name := range []string{
		hooks.SessionStart, hooks.UserPromptSubmit, hooks.PreToolUse, hooks.PostToolUse, hooks.PostToolUseFailure,
		hooks.Stop, hooks.StopFailure, hooks.PreCompact, hooks.SubagentStop,
	} {
		groups[name] = withTimeout(hooks.TimeoutSeconds)
	}
	settings, err := json.Marshal(map[string]map[string][]group{"hooks": groups})
	write := func(name string, data []byte) error {
		return d.controller.Files.WriteFile(filepath.Join(dir, name), data)
	}
	return errors.Join(err, write(".claude-plugin/plugin.json", []byte(`{"name":"andon"}`)), write(hooksFile, settings))
}

func (d *dialect) ReadScreen(text string) {
	turn := &d.tracker.Turn
	waitsOnlyForTimer := !turn.Replying && turn.Tasks.Has(hooks.TimerTask) && !turn.Tasks.Has(hooks.SubagentTask)
	if waitsOnlyForTimer && strings.Contains(text, "Pending wakeup cancelled") {
		turn.CutShort = true
	}
	if notice := retryNotice().FindStringSubmatch(text); notice != nil {
		attempt, _ := strconv.Atoi(notice[2]) // The pattern matches only digits.
		d.tracker.Retrying(attempt, notice[1])
	}
}

func (*dialect) IsResumable(string) bool { return true }

func (*dialect) IsProse(message string) bool { return proseAfterCommand().MatchString(message) }
