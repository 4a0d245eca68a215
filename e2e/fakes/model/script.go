package model

import (
	"strings"
	"time"
)

// Reply is the model's response to one request. The fields take effect in the order below.
type Reply struct {
	// Hang sends nothing, not even a status, until Unhold.
	Hang bool `json:"hang,omitempty"`
	// Status, if set, makes the reply an HTTP error, and the fields after Error are ignored.
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`

	Thinking string   `json:"thinking,omitempty"`
	Text     []string `json:"text,omitempty"` // each string is sent as one chunk
	// Pace is a pause before each chunk of Text.
	Pace time.Duration `json:"-"`
	// Hold stops the stream here until Unhold. Rest is the text after that.
	Hold  bool     `json:"hold,omitempty"`
	Rest  []string `json:"rest,omitempty"`
	Tools []Tool   `json:"tools,omitempty"`
	Usage Usage    `json:"usage,omitzero"` // DefaultUsage, if zero
}

// Tool is a call of one of the agent's tools.
type Tool struct {
	ID    string `json:"id,omitempty"` // random, if empty
	Name  string `json:"name"`
	Input Input  `json:"input"`
	// Namespace is the group that Codex has the tool in, if any.
	Namespace string `json:"namespace,omitempty"`
}

// Input is a tool call's arguments. Each agent has its own tools, with their own arguments.
type Input map[string]any

// Usage counts tokens.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
}

// DefaultUsage is the usage of a reply that does not set one.
var DefaultUsage = Usage{Input: 1000, Output: 100}

// Say returns a text reply.
func Say(chunks ...string) Reply { return Reply{Text: chunks} }

// Call returns a reply that calls one tool.
func Call(name string, input Input) Reply { return Reply{Tools: []Tool{{Name: name, Input: input}}} }

// Fail returns a reply that is an HTTP error.
func Fail(status int, message string) Reply { return Reply{Status: status, Error: message} }

// Held returns a text reply that sends before, waits for Unhold, and then sends after.
func Held(before, after string) Reply {
	return Reply{Text: []string{before}, Hold: true, Rest: []string{after}}
}

// Request is what an agent asked of the model.
type Request struct {
	Model    string    `json:"model"`
	Messages []Message `json:"messages"`
	Tools    []string  `json:"tools"` // the names of the tools that the agent offers
	// Side marks a request that is not part of the conversation, such as for a
	// title or a summary. It gets SideText, and takes nothing from the script.
	Side   bool   `json:"side"`
	Stream bool   `json:"stream"`
	Body   string `json:"body"`
}

// SideText answers every side request.
const SideText = "Scripted aside"

// Message is one piece of a request's conversation.
type Message struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// Every format's roles are translated to these. Other roles, such as system, keep their names.
const (
	User       = "user"
	Assistant  = "assistant"
	ToolResult = "tool"
)

// Texts returns the text of each message with this role.
func (r Request) Texts(role string) (texts []string) {
	for _, message := range r.Messages {
		if message.Role == role {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// Last returns the text of the last message with this role, or "" if there is none.
func (r Request) Last(role string) string {
	if texts := r.Texts(role); len(texts) > 0 {
		return texts[len(texts)-1]
	}
	return ""
}

// Has reports whether any message has this text in it.
func (r Request) Has(text string) bool {
	for _, message := range r.Messages {
		if strings.Contains(message.Text, text) {
			return true
		}
	}
	return false
}
