package acp

import (
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// commandListTimeout is how long a message that starts with a slash waits for the
// agent's list of commands, which comes some time after the session is open, or never.
const commandListTimeout = 5 * time.Second

// textPrefix keeps a message from being taken for a command. Agents would trim an ordinary space.
const textPrefix = "\u200b"

// commands are the agent's slash commands. The driver's lock guards names.
type commands struct {
	names  []string      // nil until the agent has listed them
	listed chan struct{} // closed then
}

func (c *commands) update(update sdk.SessionAvailableCommandsUpdate) {
	if c.names == nil {
		close(c.listed)
	}
	c.names = []string{}
	for _, command := range update.AvailableCommands {
		name, _, _ := strings.Cut(command.Name, " ")
		c.names = append(c.names, "/"+name)
	}
}

func (c *commands) awaitList(ctx context.Context) {
	select {
	case <-c.listed:
	case <-ctx.Done():
	case <-time.After(commandListTimeout):
	}
}

func looksLikeCommand(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "/") }

// newPrompt makes the prompt for a message. An agent would swallow a command that it does not
// have, such as "/checkout is broken", so that goes as text.
func (d *driver) newPrompt(text string) *prompt {
	if !looksLikeCommand(text) {
		return &prompt{text: text}
	}
	name := strings.Fields(text)[0]
	// OpenCode has a /compact that it does not list.
	if slices.Contains(d.commands.names, name) || d.desk.Kind == openCode && name == "/compact" {
		return &prompt{text: text, command: true}
	}
	if d.commands.names != nil {
		text = textPrefix + text
	}
	return &prompt{text: text}
}
