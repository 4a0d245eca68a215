package acp

import (
	"context"
	"errors"

	sdk "github.com/coder/acp-go-sdk"
)

// The agents whose ways we know. Left to itself, none asks before every command and write.
const (
	openCode      = "opencode"
	gemini        = "gemini"
	claudeAdapter = "claude-agent-acp"
)

func (d *driver) Prepare(argv, env []string) (newArgv, newEnv []string, err error) {
	err = d.recall()
	if err != nil {
		return nil, nil, err
	}
	switch d.desk.Kind {
	case openCode:
		env, err = d.prepareOpenCode(env)
	case gemini:
		var policy string
		policy, err = d.desk.Provide("ask.toml", []byte(geminiPolicy))
		argv = append(argv, "--admin-policy", policy)
		if err == nil {
			env, err = d.mirrorGeminiTrust(env)
		}
	}
	return argv, env, err
}

// geminiPolicy outranks the approval mode, and whatever the user's or the repo's settings allow.
// Under a rule with no argsPattern, Gemini would run the commands that it thinks harmless.
const geminiPolicy = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
argsPattern = "."
decision = "ask_user"
priority = 0
`

// claudeOptions add to Claude's settings. Without a rule it runs the commands that it thinks harmless.
// The raw messages tell when it works without a prompt.
const claudeOptions = `{"options": {"settings": {
	"permissions": {"ask": ["Bash", "Edit", "Write", "NotebookEdit"]},
	"sandbox": {"autoAllowBashIfSandboxed": false}
}}, "emitRawSDKMessages": [
	{"type": "result"}, {"type": "system", "subtype": "session_state_changed"},
	{"type": "system", "subtype": "task_started"}, {"type": "system", "subtype": "task_notification"}
]}`

func (d *driver) sessionMeta() sdk.Meta {
	if d.desk.Kind != claudeAdapter {
		return nil
	}
	return sdk.Meta{"claudeCode": []byte(claudeOptions)}
}

// ensureAsking does the part that needs an open session.
func (d *driver) ensureAsking(ctx context.Context) error {
	switch {
	case d.desk.Kind == claudeAdapter: // In its auto mode, a model decides what needs leave.
		return d.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: d.session, ModeId: "default"})
	case d.desk.Kind == openCode && !d.plugged.Load():
		return errors.New("OpenCode did not load Andon's plugin\nrun it without --pure or OPENCODE_PURE")
	}
	return nil
}

func (d *driver) loginHint() string {
	switch d.desk.Kind {
	case openCode:
		return "run opencode auth login"
	case gemini:
		return "run gemini in the repo, trust the folder and sign in, or set GEMINI_API_KEY"
	case claudeAdapter:
		return "run claude auth login"
	}
	return "run the agent in a terminal and log in"
}
