package acp

import (
	"context"
	"os"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"
)

// The agents whose ways we know. Left to itself, none asks before every command and write.
const (
	openCode      = "opencode"
	gemini        = "gemini"
	claudeAdapter = "claude-agent-acp"
)

func (d *driver) Prepare(argv, env []string) (newArgv, newEnv []string, err error) {
	if err = os.MkdirAll(d.desk.Home, 0o700); err != nil {
		return nil, nil, err
	}
	if err = d.recall(); err != nil {
		return nil, nil, err
	}
	switch d.desk.Kind {
	case openCode:
		env, err = d.prepareOpenCode(env)
	case gemini:
		policy := filepath.Join(d.desk.Home, "ask.toml")
		argv, err = append(argv, "--admin-policy", policy), os.WriteFile(policy, []byte(geminiPolicy), 0o600)
	}
	return argv, env, err
}

// geminiPolicy outranks the approval mode, and whatever the user's or the repo's settings allow.
const geminiPolicy = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
decision = "ask_user"
priority = 0
`

// claudeOptions add to Claude's settings. Without a rule it runs the commands that it thinks harmless.
const claudeOptions = `{"options": {"settings": {
	"permissions": {"ask": ["Bash", "Edit", "Write", "NotebookEdit"]},
	"sandbox": {"autoAllowBashIfSandboxed": false}
}}}`

func (d *driver) sessionMeta() sdk.Meta {
	if d.desk.Kind != claudeAdapter {
		return nil
	}
	return sdk.Meta{"claudeCode": []byte(claudeOptions)}
}

// enterAskingMode leaves Claude's auto mode, where a model decides what needs leave.
func (d *driver) enterAskingMode(ctx context.Context) error {
	if d.desk.Kind != claudeAdapter {
		return nil
	}
	return d.conn.SendRequestNoResult(ctx, sdk.AgentMethodSessionSetMode, sdk.SetSessionModeRequest{SessionId: d.session, ModeId: "default"})
}

func (d *driver) loginHint() string {
	switch d.desk.Kind {
	case openCode:
		return "run opencode auth login"
	case gemini:
		return "run gemini and sign in, or set GEMINI_API_KEY"
	case claudeAdapter:
		return "run claude auth login"
	}
	return "run the agent in a terminal and log in"
}
