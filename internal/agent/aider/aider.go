// Package aider supports Aider, through its terminal alone. It is the smallest example of an agent's package.
// The driver runs in the session's holder.
package aider

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// shellCommand matches a message that Aider would run in a shell.
// Aider accepts any unambiguous prefix of /run, /test or /git.
var shellCommand = lazyregexp.New(`^(!|/(run?|te(st?)?|g(it?)?)\b)`)

// Definition describes Aider.
func Definition() agent.Definition {
	return agent.Definition{
		Name:     "aider",
		Command:  []string{"aider"},
		Protocol: api.ProtocolTerminal,
		NewDriver: func(c *agent.Controller) agent.Driver {
			return tty.NewTypist(c, tty.Profile{CancelKey: "C-c", ShellCommand: shellCommand}, nil)
		},
		// Aider does not ask Andon for approval, so it has no approval settings to protect.
		ProtectedFiles: []string{},
		ToolEnv:        agent.ToolEnv{Variables: []string{}},
	}
}
