package pi

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/andon/andon/internal/agent"
)

// command is a line that the driver sends to Pi.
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

	Message               json.RawMessage // a message object or, for a dialog, a string
	AssistantMessageEvent struct{ Type, Delta string }

	ToolCallID    string
	ToolName      string
	Args          json.RawMessage
	PartialResult result
	Result        result
	IsError       bool

	// A request from an extension: a dialog, a notice or a status.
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

// result is the result of a tool call or of a compaction.
type result struct {
	Content parts
	Details struct{ Patch string }
	Usage   usage
}

// parts is the content of a message or a result.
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

// state is the response to get_state.
type state struct {
	Model        model
	MessageCount int
	IsStreaming  bool
	IsCompacting bool
}

// decode decodes JSON, and leaves empty any field that has an unexpected type. Extensions can give fields any shape.
func decode[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		err = nil
	}
	return value, err
}

// salvage returns the fields that identify a record that can't be decoded whole.
func salvage(line []byte) (r record) {
	fields := agent.Salvage(line)
	for key, field := range map[string]*string{"type": &r.Type, "id": &r.ID, "command": &r.Command, "toolCallId": &r.ToolCallID} {
		*field, _ = decode[string](fields[key]) // A field that can't be read stays empty.
	}
	return r
}
