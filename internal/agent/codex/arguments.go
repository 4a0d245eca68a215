package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent/cmdline"
	"github.com/andon/andon/internal/agent/protocol/hooks"
	"github.com/andon/andon/internal/lib/environ"
)

// interruptTimeoutSeconds is the longest timeout that Codex allows for the Interrupt hook.
const interruptTimeoutSeconds = 3

// Arguments gives every session identical hooks, because Codex asks the user to review a hook whenever it changes.
func (d dialect) Arguments(argv, env []string, conversationID string) ([]string, error) {
	if conversationID != "" {
		argv = append(cmdline.Without(argv, []string{"resume", "fork"}, []string{"--last", "--all", "--"}), "resume", conversationID)
	}
	given := argv
	argv, subcommand := splitAtSubcommand(argv)
	// Codex's shared server would run the hooks in another session's environment.
	if !cmdline.HasFlag(given, "--no-daemon") {
		argv = append(argv, "--no-daemon")
	}
	if !cmdline.HasFlag(given, "--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me") {
		if !cmdline.HasFlag(given, "--ask-for-approval", "-a", "approval_policy") {
			argv = append(argv, "--ask-for-approval", "on-request")
		}
		// Codex asks for approval only to run something outside its own sandbox, so that sandbox must be on.
		if !cmdline.HasFlag(given, "--sandbox", "-s", "sandbox_mode", "--profile", "-p") && d.configDisablesSandbox(env) {
			argv = append(argv, "--sandbox", "workspace-write")
		}
	}
	command, err := json.Marshal(hooks.Command(d.controller)) // A JSON string is also a valid TOML string.
	for _, name := range []string{
		hooks.SessionStart, hooks.UserPromptSubmit, hooks.PreToolUse, hooks.PermissionRequest,
		hooks.PostToolUse, hooks.Stop, hooks.Interrupt, hooks.SubagentStart,
	} {
		options := fmt.Sprint("timeout=", hooks.TimeoutSeconds)
		switch name {
		case hooks.PermissionRequest:
			options = fmt.Sprintf(`timeout=%d,statusMessage="Needs approval: answer in Andon, or press → to answer here"`, hooks.ApprovalTimeoutSeconds)
		case hooks.Interrupt:
			options = fmt.Sprint("timeout=", interruptTimeoutSeconds)
		}
		argv = addHook(argv, name, fmt.Sprintf(`{hooks=[{type="command",command=%s,%s}]}`, command, options))
	}
	return append(argv, subcommand...), err
}

// splitAtSubcommand splits argv at the place where more flags can be inserted.
func splitAtSubcommand(argv []string) (head, tail []string) {
	return cmdline.SplitAt(argv, "resume", "fork", "--")
}

// addHook adds a group to the list for the named hook. If the user's arguments
// set that list, the group is inserted there, because a second list would replace the user's list.
func addHook(argv []string, name, group string) []string {
	key := "hooks." + name + "=["
	for i, argument := range argv {
		if before, userGroups, found := strings.Cut(argument, key); found {
			argv[i] = before + key + group + "," + userGroups
			return argv
		}
	}
	return append(argv, "-c", key+group+"]")
}

func (d dialect) configDisablesSandbox(env []string) bool {
	home := cmp.Or(environ.Get(env, "CODEX_HOME"), filepath.Join(environ.Get(env, "HOME"), ".codex"))
	text, err := d.controller.Files.ReadWhole(filepath.Join(home, "config.toml"), api.MaxText)
	if err != nil {
		return false
	}
	var config struct {
		Sandbox string `toml:"sandbox_mode"`
	}
	err = toml.Unmarshal([]byte(text), &config)
	return err == nil && config.Sandbox == "danger-full-access"
}
