// Package unattended lets Claude Code and Codex start in a sandbox without a human. Each
// sandbox has a new home folder, in which they would show their first-run dialogs again.
package unattended

import "github.com/andon/andon/internal/agent"

// Prepare answers the agent's first-run questions in advance, and returns the flags to add to its command.
// It trusts the sandbox's copy of the worktree, so it must not be used outside a sandbox.
func Prepare(d *agent.Controller, argv, env []string) (flags []string) {
	switch d.Kind {
	case "claude":
		if err := prepareClaude(d, env); err != nil {
			d.Warn("can't skip Claude Code's first-run dialogs, so answer them in its terminal: %v", err)
		}
	case "codex":
		return codexFlags(d, argv, env)
	}
	return nil
}
