package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// anthropicMessages is Anthropic's API, which Claude Code and its ACP adapter use.
type anthropicMessages struct{}

type messageBlock struct {
	Type, Text string
	Content    content
}

// read turns each block into its own Message, because Claude Code packs its reminders,
// a tool's result and the user's next prompt into one message.
func (anthropicMessages) read(_ *http.Request, body []byte) (Request, error) {
	var wire struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
		Tools []struct{ Name string }
	}
	err := json.Unmarshal(body, &wire)
	request := Request{Model: wire.Model, Stream: wire.Stream, Side: len(wire.Tools) == 0}
	for _, message := range wire.Messages {
		blocks := []messageBlock{{Type: "text"}}
		if json.Unmarshal(message.Content, &blocks[0].Text) != nil {
			err = cmp.Or(err, json.Unmarshal(message.Content, &blocks))
		}
		for _, block := range blocks {
			switch {
			case block.Type == "tool_result":
				request.Messages = append(request.Messages, Message{Role: ToolResult, Text: string(block.Content)})
			case strings.HasPrefix(block.Text, "<system-reminder>"):
				request.Messages = append(request.Messages, Message{Role: "system", Text: block.Text})
			case block.Type == "text":
				request.Messages = append(request.Messages, Message{Role: message.Role, Text: block.Text})
			}
		}
	}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	return request, err
}

func (anthropicMessages) write(out *output, request Request, reply Reply) {
	stop := "end_turn"
	if len(reply.Tools) > 0 {
		stop = "tool_use"
	}
	message := object{
		"id": "msg_" + rand.Text(), "type": "message", "role": Assistant, "model": request.Model, "content": []object{},
		"usage": object{"input_tokens": reply.Usage.Input, "output_tokens": reply.Usage.Output},
	}
	if !request.Stream {
		blocks := []object{{"type": "text", "text": strings.Join(slices.Collect(out.chunks(reply)), "")}}
		for _, tool := range reply.Tools {
			blocks = append(blocks, object{"type": "tool_use", "id": tool.ID, "name": tool.Name, "input": tool.Input})
		}
		message["content"] = blocks
		message["stop_reason"] = stop
		out.json(http.StatusOK, message)
		return
	}

	index := 0
	delta := func(delta object) { out.typedEvent("content_block_delta", object{"index": index, "delta": delta}) }
	block := func(start object, fill func()) {
		out.typedEvent("content_block_start", object{"index": index, "content_block": start})
		fill()
		out.typedEvent("content_block_stop", object{"index": index})
		index++
	}
	out.typedEvent("message_start", object{"message": message})
	if reply.Thinking != "" {
		block(object{"type": "thinking", "thinking": ""}, func() {
			delta(object{"type": "thinking_delta", "thinking": reply.Thinking})
			delta(object{"type": "signature_delta", "signature": "scripted"})
		})
	}
	if len(reply.Text) > 0 || reply.Hold {
		block(object{"type": "text", "text": ""}, func() {
			for chunk := range out.chunks(reply) {
				delta(object{"type": "text_delta", "text": chunk})
			}
		})
	}
	for _, tool := range reply.Tools {
		block(object{"type": "tool_use", "id": tool.ID, "name": tool.Name, "input": object{}}, func() {
			delta(object{"type": "input_json_delta", "partial_json": encode(tool.Input)})
		})
	}
	out.typedEvent("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": reply.Usage.Output}})
	out.typedEvent("message_stop", object{})
}

func (anthropicMessages) failure(reply Reply) any {
	return object{"type": "error", "error": object{"type": "api_error", "message": reply.Error}}
}

// typedEvent sends an event whose JSON has a "type" field that equals the event's name.
func (o *output) typedEvent(name string, data object) {
	data["type"] = name
	o.event(name, data)
}
