package pi

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/andon/andon/internal/agent"
)

// command is a line that we write.
type command struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`

	Message           string `json:"message,omitempty"`
	StreamingBehavior string `json:"streamingBehavior,omitempty"`

	Provider string `json:"provider,omitempty"`
	ModelID  string `json:"modelId,omitempty"`

	// The answer to a dialog.
	Value     *string `json:"value,omitempty"`
	Confirmed bool    `json:"confirmed,omitempty"`
	Cancelled bool    `json:"cancelled,omitempty"`
}

// record is a line that Pi writes. Its type says which fields it has.
type record struct {
	Type string
	ID   string

	// A response.
	Command string
	Success bool
	Error   string
	Data    json.RawMessage

	Message               json.RawMessage // a message, or in a dialog its text
	AssistantMessageEvent struct{ Type, Delta string }

	ToolCallID    string
	ToolName      string
	Args          json.RawMessage
	PartialResult result
	Result        result
	IsError       bool

	// A dialog, or a notice.
	Method      string
	Title       string
	Options     []string
	Placeholder string
	Prefill     string
	Timeout     int64 // in milliseconds
	NotifyType  string
	StatusKey   string

	Steering, FollowUp []string
	Attempt            int
	ErrorMessage       string
	Aborted            bool
	ExtensionPath      string
	Entry              struct {
		ID, Type, CustomType string
		Usage                usage
	}
}

type message struct {
	Role         string
	Content      parts
	Usage        usage
	StopReason   string
	ErrorMessage string
}

// result is a tool's, or a compaction's.
type result struct {
	Content parts
	Details struct{ Patch string }
	Usage   usage
}

type parts []struct{ Type, Text, Thinking string }

func (ps parts) text() string {
	var texts []string
	for _, part := range ps {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		} else {
			texts = append(texts, "["+part.Type+"]")
		}
	}
	return strings.Join(texts, "\n")
}

type usage struct {
	Input, Output, CacheRead, CacheWrite int64
	Cost                                 struct{ Total float64 }
}

type state struct {
	Model        model
	MessageCount int
	IsStreaming  bool
	IsCompacting bool
}

// decode leaves at zero a field of another type than ours: extensions give them any shape.
func decode[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		err = nil
	}
	return value, err
}

// salvage tells what a record that can't be read was about.
func salvage(line []byte) (r record) {
	fields := agent.Salvage(line)
	for key, field := range map[string]*string{"type": &r.Type, "id": &r.ID, "command": &r.Command, "toolCallId": &r.ToolCallID} {
		*field, _ = decode[string](fields[key]) // empty if it can't be told
	}
	return r
}
