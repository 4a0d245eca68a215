package model

import (
	"encoding/json"
	"net/http"
)

// chatCompletions is OpenAI's older API, which Pi and OpenCode use. It always streams.
type chatCompletions struct{}

func (chatCompletions) read(_ *http.Request, body []byte) (Request, error) {
	var wire struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role    string
			Content content
		}
		Tools []struct{ Function struct{ Name string } }
	}
	err := json.Unmarshal(body, &wire)
	request := Request{Model: wire.Model, Stream: wire.Stream, Side: len(wire.Tools) == 0}
	for _, message := range wire.Messages {
		request.Messages = append(request.Messages, Message{Role: message.Role, Text: string(message.Content)})
	}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function.Name)
	}
	return request, err
}

func (chatCompletions) write(out *output, request Request, reply Reply) {
	send := func(chunk object) {
		chunk["id"] = "scripted"
		chunk["object"] = "chat.completion.chunk"
		chunk["model"] = request.Model
		out.event("", chunk)
	}
	delta := func(delta object) { send(object{"choices": []object{{"index": 0, "delta": delta}}}) }

	delta(object{"role": Assistant})
	if reply.Thinking != "" {
		delta(object{"reasoning_content": reply.Thinking})
	}
	for chunk := range out.chunks(reply) {
		delta(object{"content": chunk})
	}
	finish := "stop"
	for i, tool := range reply.Tools {
		finish = "tool_calls"
		delta(object{"tool_calls": []object{{
			"index": i, "id": tool.ID, "type": "function",
			"function": object{"name": tool.Name, "arguments": encode(tool.Input)},
		}}})
	}
	send(object{
		"choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}},
		"usage": object{
			"prompt_tokens": reply.Usage.Input, "completion_tokens": reply.Usage.Output,
			"total_tokens": reply.Usage.Input + reply.Usage.Output,
		},
	})
	out.rawEvent("", "[DONE]")
}

func (chatCompletions) failure(reply Reply) any {
	return object{"error": object{"message": reply.Error, "type": "scripted"}}
}
