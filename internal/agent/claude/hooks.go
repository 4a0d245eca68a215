package hooks

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// NewClaude makes the driver for Claude Code.
func NewClaude(at *agent.Controller) *Driver {
	d := newDriver(at)
	d.dialect, d.stopAgentsKeys = &claude{Driver: d}, []string{"C-x", "C-k", "C-x", "C-k"}
	d.commandEnd, d.haltsAtTools = "\n", true
	d.Courier = tty.NewCourier(at, tty.Manners{
		Command: shellEscape, OpenEnd: openEnd, CancelKey: "Escape", InputMark: "❯", InsertMode: claudeInsertMode,
		HooksHint: "remove disableAllHooks from Claude Code's settings",
	}, d)
	return d
}

var claudeInsertMode = lazyregexp.New(`-- (INSERT|VISUAL)[A-Z ]* --`)

type claude struct {
	*Driver
	loggedPrompt string // the id of the latest prompt in its transcript
	queued       int    // the prompts that wait in its own queue
	halted       string // why one of the user's hooks has ended the reply
}

func (c *claude) arguments(argv, _ []string, conversation string) ([]string, error) {
	plugin := filepath.Join(c.desk.Home, "plugin")
	// An organization can forbid --plugin-dir, so that is only for when a second --settings would replace the user's.
	ours := []string{"--settings", filepath.Join(plugin, hooksFile)}
	if hasFlag(argv, "--settings") {
		ours = []string{"--plugin-dir", plugin}
	}
	if !hasFlag(argv, "--permission-mode", "--dangerously-skip-permissions") {
		ours = append(ours, "--permission-mode", "default") // Since 2.1.200 it is also called manual.
	}
	if conversation != "" {
		argv = without(argv, []string{"--resume", "-r", "--session-id", "--from-pr", "--teleport"}, []string{"--continue", "-c", "--fork-session"})
		ours = append(ours, "--resume", conversation)
	}
	head, tail := splitAt(argv, "--")
	return slices.Concat(head, ours, tail), c.writePlugin(plugin)
}

// hooksFile is where a plugin has its hooks. It is a valid settings file too.
const hooksFile = "hooks/hooks.json"

func (c *claude) writePlugin(dir string) error {
	type hook struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	type group struct {
		Hooks []hook `json:"hooks"`
	}
	groups := map[string][]group{permissionRequest: {{[]hook{{"command", c.command(), approvalTimeout}}}}}
	for _, name := range []string{sessionStart, promptSubmit, preToolUse, postToolUse, toolFailure, stop, stopFailure, preCompact, subagentStop} {
		groups[name] = []group{{[]hook{{"command", c.command(), hookTimeout}}}}
	}
	hooks, err := json.Marshal(map[string]map[string][]group{"hooks": groups})
	write := func(name string, data []byte) error { return c.desk.Disk.WriteFile(filepath.Join(dir, name), data) }
	return errors.Join(err, write(".claude-plugin/plugin.json", []byte(`{"name":"andon"}`)), write(hooksFile, hooks))
}

func (c *claude) followBackground(e event) {
	switch {
	case e.Subagent != "":
	case e.Name == stop && e.Tasks != nil:
		c.turn.tasks = c.turn.tasks.listed(c.desk, e.Tasks, e.Timers)
		c.timerPrompts = nil
		for _, timer := range e.Timers {
			c.timerPrompts = append(c.timerPrompts, timer.Prompt)
		}
	case e.Name == promptSubmit:
		c.noticeTaskEnd(e.Prompt)
	case e.Name == postToolUse:
		// A reply that is interrupted, or fails, has no Stop hook to list this.
		var launched struct{ Status, AgentID string }
		if json.Unmarshal(e.Response, &launched) == nil && launched.Status == "async_launched" && launched.AgentID != "" {
			c.turn.addAgent(launched.AgentID)
		}
	}
}

var taskEnd = lazyregexp.New(`(?s)^<task-notification>\s*<task-id>([^<]+)</task-id>.*?<status>(completed|failed|killed|stopped)</status>`)

func (c *claude) noticeTaskEnd(notification string) {
	if match := taskEnd().FindStringSubmatch(notification); match != nil {
		delete(c.turn.tasks, match[1])
	}
}
