package hooks

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/agent/desk"
	"github.com/andon/andon/internal/worker/agent/tty"
)

// NewClaude makes the driver for Claude Code.
func NewClaude(at *desk.Desk) *Driver {
	d := &Driver{desk: at, transcripts: map[string]*transcript{}}
	d.dialect = claude{d}
	d.Courier = tty.NewCourier(at, tty.Manners{Command: shellEscape, OpenEnd: openEnd, CancelKey: "Escape", InputMark: "❯"}, d)
	return d
}

type claude struct{ *Driver }

// hasFlag reports whether the user's argv has one of these flags.
func hasFlag(argv []string, flags ...string) bool {
	return slices.ContainsFunc(argv, func(argument string) bool {
		name, _, _ := strings.Cut(argument, "=")
		return slices.Contains(flags, name)
	})
}

// arguments passes the hooks as a plugin, because a second --settings would replace the user's.
func (c claude) arguments(argv, _ []string, conversation string) ([]string, error) {
	plugin := filepath.Join(c.desk.Home, "plugin")
	ours := []string{"--plugin-dir", plugin}
	if !hasFlag(argv, "--permission-mode", "--dangerously-skip-permissions") {
		ours = append(ours, "--permission-mode", "manual")
	}
	if conversation != "" && !hasFlag(argv, "--resume", "-r", "--continue", "-c", "--session-id") {
		ours = append(ours, "--resume", conversation)
	}
	return slices.Concat(argv, ours), c.writePlugin(plugin)
}

func (c claude) writePlugin(dir string) error {
	type hook struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int    `json:"timeout"`
	}
	type group struct {
		Hooks []hook `json:"hooks"`
	}
	groups := map[string][]group{permissionRequest: {{[]hook{{"command", c.command(), approvalTimeout}}}}}
	for _, name := range []string{sessionStart, promptSubmit, preToolUse, postToolUse, toolFailure, stop, stopFailure, subagentStop} {
		groups[name] = []group{{[]hook{{"command", c.command(), hookTimeout}}}}
	}
	hooks, err := json.Marshal(map[string]map[string][]group{"hooks": groups})
	write := func(name string, data []byte) error { return c.desk.Disk.WriteFile(filepath.Join(dir, name), data) }
	return errors.Join(err, write(".claude-plugin/plugin.json", []byte(`{"name":"andon"}`)), write("hooks/hooks.json", hooks))
}

func (c claude) read(from *transcript, line []byte) {
	var entry struct {
		Type, PromptID string
		IsSidechain    bool
		Message        struct {
			ID      string
			Content []struct{ Text string }
			Usage   struct {
				Input   int64 `json:"input_tokens"`
				Written int64 `json:"cache_creation_input_tokens"`
				Cached  int64 `json:"cache_read_input_tokens"`
				Output  int64 `json:"output_tokens"`
			}
		}
	}
	_ = json.Unmarshal(line, &entry) // What has another shape is of no use to us.
	switch message := entry.Message; {
	case entry.Type == "assistant":
		if message.ID != from.reply {
			from.reply, from.usage = message.ID, api.Usage{}
		}
		total := api.Usage{InputTokens: message.Usage.Input + message.Usage.Written + message.Usage.Cached, OutputTokens: message.Usage.Output}
		if total != from.usage {
			c.desk.Spend(api.Usage{InputTokens: total.InputTokens - from.usage.InputTokens, OutputTokens: total.OutputTokens - from.usage.OutputTokens})
			from.usage = total
		}
		c.desk.Progress()
	case entry.Type == "user" && !entry.IsSidechain && entry.PromptID == c.turn &&
		len(message.Content) > 0 && strings.HasPrefix(message.Content[0].Text, "[Request interrupted by user"):
		c.endTurn(api.OutcomeCancelled, "")
	}
}
