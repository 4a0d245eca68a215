package model

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"
)

// generateContent is Google's API, which Gemini CLI uses.
type generateContent struct{}

func (generateContent) read(r *http.Request, body []byte) (Request, error) {
	var wire struct {
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse *struct{ Response json.RawMessage }
			}
		}
		Tools []struct{ FunctionDeclarations []struct{ Name string } }
	}
	err := json.Unmarshal(body, &wire)
	name, method, _ := strings.Cut(path.Base(r.URL.Path), ":")
	request := Request{Model: name, Stream: method == "streamGenerateContent"}
	for _, turn := range wire.Contents {
		for _, part := range turn.Parts {
			switch {
			case part.FunctionResponse != nil:
				request.Messages = append(request.Messages, Message{Role: ToolResult, Text: string(part.FunctionResponse.Response)})
			case part.Text != "" && turn.Role == "model":
				request.Messages = append(request.Messages, Message{Role: Assistant, Text: part.Text})
			case part.Text != "":
				request.Messages = append(request.Messages, Message{Role: turn.Role, Text: part.Text})
			}
		}
	}
	for _, tool := range wire.Tools {
		for _, function := range tool.FunctionDeclarations {
			request.Tools = append(request.Tools, function.Name)
		}
	}
	request.Side = len(request.Tools) == 0
	return request, err
}

func (generateContent) write(out *output, request Request, reply Reply) {
	parts := []object{}
	candidate := func() object { return object{"content": object{"role": "model", "parts": parts}} }
	add := func(part object) {
		parts = append(parts, part)
		if request.Stream {
			out.event("", object{"candidates": []object{candidate()}})
			parts = []object{}
		}
	}
	if reply.Thinking != "" {
		add(object{"thought": true, "text": reply.Thinking})
	}
	for chunk := range out.chunks(reply) {
		add(object{"text": chunk})
	}
	for _, tool := range reply.Tools {
		add(object{"functionCall": object{"id": tool.ID, "name": tool.Name, "args": tool.Input}})
	}
	last := candidate()
	last["finishReason"] = "STOP"
	end := object{"candidates": []object{last}, "usageMetadata": object{
		"promptTokenCount": reply.Usage.Input, "candidatesTokenCount": reply.Usage.Output, "totalTokenCount": reply.Usage.Input + reply.Usage.Output,
	}}
	if request.Stream {
		out.event("", end)
	} else {
		out.json(http.StatusOK, end)
	}
}

func (generateContent) failure(reply Reply) any {
	return object{"error": object{"code": reply.Status, "message": reply.Error}}
}
