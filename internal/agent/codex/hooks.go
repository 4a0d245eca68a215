package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// NewCodex makes the driver for Codex.
func NewCodex(at *agent.Controller) *Driver {
	d := newDriver(at)
	d.dialect, d.hidesDialog, d.queuesSteers = codex{d}, true, true
	d.commandEnd = " "
	d.Courier = tty.NewCourier(at, tty.Manners{
		Command: shellEscape, OpenEnd: openEnd, CancelKey: "Escape", InputMark: "›", ShowsCursor: true, IsLoading: lacksStatusLine,
		InsertMode: codexInsertMode, HooksHint: "type /hooks in its terminal, and trust them",
	}, d)
	return d
}

var codexInsertMode = lazyregexp.New(`\b(INSERT|REPLACE|Vim: Insert)\b`)

// lacksStatusLine tells the input line that Codex shows while it loads, which has only a row of hints below it.
func lacksStatusLine(screen agent.Screen) bool {
	const gapAndHints = 2
	return strings.Join(screen.Rows[min(screen.CursorY+1+gapAndHints, len(screen.Rows)):], "") == ""
}

type codex struct{ *Driver }

// interruptTimeout is the most seconds that Codex gives that hook.
const interruptTimeout = 3

// arguments are the same for every session: Codex has the user review a hook whenever it changes.
func (c codex) arguments(argv, env []string, conversation string) ([]string, error) {
	if conversation != "" {
		argv = append(without(argv, []string{"resume", "fork"}, []string{"--last", "--all", "--"}), "resume", conversation)
	}
	given := argv
	argv, subcommand := splitAt(argv, "resume", "fork", "--")
	// Its shared server would run the hooks in another session's environment.
	if !hasFlag(given, "--no-daemon") {
		argv = append(argv, "--no-daemon")
	}
	if !hasFlag(given, "--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me") {
		if !hasFlag(given, "--ask-for-approval", "-a", "approval_policy") {
			argv = append(argv, "--ask-for-approval", "on-request")
		}
		// It asks only to leave its sandbox, so it must have one.
		if !hasFlag(given, "--sandbox", "-s", "sandbox_mode", "--profile", "-p") && c.hasNoSandbox(env) {
			argv = append(argv, "--sandbox", "workspace-write")
		}
	}
	command, err := json.Marshal(c.command()) // A JSON string is a TOML one.
	for _, name := range []string{sessionStart, promptSubmit, preToolUse, permissionRequest, postToolUse, stop, interrupt, subagentStart} {
		options := fmt.Sprint("timeout=", hookTimeout)
		switch name {
		case permissionRequest:
			options = fmt.Sprintf(`timeout=%d,statusMessage="Needs approval: answer in Andon, or press → to answer here"`, approvalTimeout)
		case interrupt:
			options = fmt.Sprint("timeout=", interruptTimeout)
		}
		argv = addHook(argv, name, fmt.Sprintf(`{hooks=[{type="command",command=%s,%s}]}`, command, options))
	}
	return append(argv, subcommand...), err
}

// addHook joins a list that the user's own arguments give, which a second one would replace.
func addHook(argv []string, name, group string) []string {
	key := "hooks." + name + "=["
	for at, argument := range argv {
		if before, theirs, found := strings.Cut(argument, key); found {
			argv[at] = before + key + group + "," + theirs
			return argv
		}
	}
	return append(argv, "-c", key+group+"]")
}

func (c codex) hasNoSandbox(env []string) bool {
	values := map[string]string{}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		values[name] = value
	}
	var config struct {
		Sandbox string `toml:"sandbox_mode"`
	}
	text, err := c.desk.ReadWhole(filepath.Join(cmp.Or(values["CODEX_HOME"], filepath.Join(values["HOME"], ".codex")), "config.toml"), api.MaxText)
	return err == nil && toml.Unmarshal([]byte(text), &config) == nil && config.Sandbox == "danger-full-access"
}

func (c codex) followBackground(e event) {
	switch {
	case e.Name == subagentStart && e.Transcript != "" && e.Transcript != c.conversation.Transcript:
		c.followFromEnd(e.Transcript, e.Subagent)
		c.turn.addAgent(e.Subagent)
	case e.Name == postToolUse && e.Subagent == "" && startsWork().MatchString(e.Tool):
		c.turn.mayResume = true
	}
}

// startsWork matches the tools whose work may show only after the reply has ended.
var startsWork = lazyregexp.New(`(spawn_agent|send_input|resume_agent|followup_task|create_goal)$`)
