package model

import (
	"strings"
	"time"
)

// Reply is what the model does with one request, in the order of its fields.
type Reply struct {
	// Hang sends nothing, not even a status, until Release.
	Hang bool `json:"hang,omitempty"`
	// Status, if set, is an HTTP error in place of all that follows.
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`

	Thinking string   `json:"thinking,omitempty"`
	Text     []string `json:"text,omitempty"` // a chunk each
	// Pace is a pause before each chunk of Text.
	Pace time.Duration `json:"-"`
	// Hold stops the stream here until Release. Rest is the text after that.
	Hold  bool     `json:"hold,omitempty"`
	Rest  []string `json:"rest,omitempty"`
	Tools []Tool   `json:"tools,omitempty"`
	Usage Usage    `json:"usage,omitzero"` // DefaultUsage, if zero
}

// Tool is a call of one of the agent's tools.
type Tool struct {
	ID    string `json:"id,omitempty"` // made up, if empty
	Name  string `json:"name"`
	Input Input  `json:"input"`
	// Namespace is the group that Codex has the tool in, if any.
	Namespace string `json:"namespace,omitempty"`
}

// Input is a tool call's arguments, whose shape is each agent's own.
type Input map[string]any

// Usage counts tokens.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
}

// DefaultUsage is that of a reply which names none.
var DefaultUsage = Usage{Input: 1000, Output: 100}

// Say is a reply of text.
func Say(chunks ...string) Reply { return Reply{Text: chunks} }

// Call is a reply that calls one tool.
func Call(name string, input Input) Reply { return Reply{Tools: []Tool{{Name: name, Input: input}}} }

// Fail is an HTTP error.
func Fail(status int, message string) Reply { return Reply{Status: status, Error: message} }

// Held is a reply of text that stops halfway until Release.
func Held(before, after string) Reply {
	return Reply{Text: []string{before}, Hold: true, Rest: []string{after}}
}

// Request is what an agent asked of the model.
type Request struct {
	Model    string    `json:"model"`
	Messages []Message `json:"messages"`
	Tools    []string  `json:"tools"` // the names of those on offer
	// Side marks a request that is no part of the conversation, such as for a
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

// The roles that every format is read into. Others, such as system, keep their own names.
const (
	User       = "user"
	Assistant  = "assistant"
	ToolResult = "tool"
)

// Texts gives the messages of one role.
func (r Request) Texts(role string) (texts []string) {
	for _, message := range r.Messages {
		if message.Role == role {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// Last gives the last message of one role, or nothing.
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
