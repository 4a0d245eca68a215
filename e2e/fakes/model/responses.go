package model

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
)

// responses is OpenAI's newer API, which Codex uses. It always streams.
type responses struct{}

func (responses) read(_ *http.Request, body []byte) (Request, error) {
	var wire struct {
		Model  string
		Stream bool
		Input  []struct {
			Type, Role      string
			Content, Output content
		}
		Tools []struct{ Name string }
		Text  struct{ Format json.RawMessage }
	}
	err := json.Unmarshal(body, &wire)
	// Codex asks for a title by giving a schema for the answer.
	request := Request{Model: wire.Model, Stream: wire.Stream, Side: wire.Text.Format != nil}
	for _, item := range wire.Input {
		switch item.Type {
		case "message":
			request.Messages = append(request.Messages, Message{Role: item.Role, Text: string(item.Content)})
		case "function_call_output":
			request.Messages = append(request.Messages, Message{Role: ToolResult, Text: string(item.Output)})
		}
	}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	return request, err
}

func (responses) write(out *output, _ Request, reply Reply) {
	id := "resp_" + rand.Text()
	finish := func(item object) { out.typedEvent("response.output_item.done", object{"item": item}) }

	out.typedEvent("response.created", object{"response": object{"id": id}})
	if reply.Thinking != "" {
		finish(object{"type": "reasoning", "id": "rs_" + id, "summary": []object{{"type": "summary_text", "text": reply.Thinking}}})
	}
	if len(reply.Text) > 0 || reply.Hold {
		message := object{"type": "message", "id": "msg_" + id, "role": Assistant, "content": []object{}}
		var text strings.Builder
		out.typedEvent("response.output_item.added", object{"item": message})
		for chunk := range out.chunks(reply) {
			text.WriteString(chunk)
			out.typedEvent("response.output_text.delta", object{"delta": chunk})
		}
		message["content"] = []object{{"type": "output_text", "text": text.String()}}
		finish(message)
	}
	for _, tool := range reply.Tools {
		call := object{"type": "function_call", "call_id": tool.ID, "name": tool.Name, "arguments": encode(tool.Input)}
		if tool.Namespace != "" {
			call["namespace"] = tool.Namespace
		}
		finish(call)
	}
	out.typedEvent("response.completed", object{"response": object{"id": id, "usage": object{
		"input_tokens": reply.Usage.Input, "output_tokens": reply.Usage.Output, "total_tokens": reply.Usage.Input + reply.Usage.Output,
	}}})
}

func (responses) failure(reply Reply) any {
	return object{"error": object{"message": reply.Error, "type": "scripted"}}
}
