// Package tty drives a program through its terminal, by typing into it and reading its screen.
// It runs in the session's holder.
//
// A shell or a plain command gets the simple driver in plain.go. An agent gets a Typist, which shares
// the terminal with a human and checks the screen before it types. Start with typist.go and profile.go.
package tty

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// Fallback describes a terminal program that has no definition of its own: a shell, a plain command or an unknown agent.
func Fallback() agent.Definition {
	return agent.Definition{
		Protocol: api.ProtocolTerminal,
		Fallback: true,
		NewDriver: func(c *agent.Controller) agent.Driver {
			if c.Plain {
				return &plainDriver{controller: c, started: make(chan struct{})}
			}
			return NewTypist(c, Profile{CancelKey: "C-c"}, nil)
		},
	}
}
