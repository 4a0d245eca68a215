package acp

import (
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

// commandListTimeout is how long a message that starts with a slash waits for the agent's
// list of commands. The agent sends the list some time after the session opens, and may never send it.
const commandListTimeout = 5 * time.Second

// textPrefix is a zero-width space that keeps a message from being taken for a command. Agents would trim an ordinary space.
const textPrefix = "\u200b"

// commands are the agent's slash commands.
type commands struct {
	names  []string      // nil until the agent has listed them
	listed chan struct{} // closed when the first list arrives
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

// promptFor makes the prompt for a message. An agent would silently drop a command
// that it does not have, as in "/checkout is broken", so such a message is escaped.
func (c *commands) promptFor(text string, unlisted []string) *prompt {
	if !looksLikeCommand(text) {
		return &prompt{text: text}
	}
	name := strings.Fields(text)[0]
	if slices.Contains(c.names, name) || slices.Contains(unlisted, name) {
		return &prompt{text: text, isCommand: true}
	}
	if c.names != nil {
		text = textPrefix + text
	}
	return &prompt{text: text}
}
