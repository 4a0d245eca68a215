package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"
)

// format is one provider's API: how to read its requests and write its replies.
type format interface {
	read(r *http.Request, body []byte) (Request, error)
	write(out *output, request Request, reply Reply)
	// failure returns the body of an HTTP error.
	failure(reply Reply) any
}

// formats maps the end of a request's path to its format.
var formats = map[string]format{
	"/chat/completions":      chatCompletions{},
	"/messages":              anthropicMessages{},
	"/responses":             responses{},
	":generateContent":       generateContent{},
	":streamGenerateContent": generateContent{},
}

// object is a JSON object in a response.
type object = map[string]any

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for suffix, format := range formats {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, suffix) {
			m.serve(format, w, r)
			return
		}
	}
	http.NotFound(w, r)
}

func (m *Model) serve(format format, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, err := format.read(r, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request.Body = string(body)
	reply, err := m.replyTo(r.Context(), request)
	if err == nil && reply.Hang {
		err = m.hold(r.Context())
	}
	if err != nil {
		return
	}
	out := &output{ctx: r.Context(), w: w, hold: func() { _ = m.hold(r.Context()) }} // If the agent has disconnected, later writes do no harm.
	if reply.Status != 0 {
		out.json(reply.Status, format.failure(reply))
		return
	}
	reply.Usage = cmp.Or(reply.Usage, DefaultUsage)
	reply.Tools = slices.Clone(reply.Tools)
	for i := range reply.Tools {
		reply.Tools[i].ID = cmp.Or(reply.Tools[i].ID, "call_"+rand.Text())
	}
	format.write(out, request, reply)
}

// output is where a format writes a reply.
type output struct {
	ctx  context.Context // ends if the agent hangs up
	w    http.ResponseWriter
	hold func()
}

// chunks yields a reply's text one chunk at a time, and blocks at the point where the reply is held.
func (o *output) chunks(reply Reply) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, chunk := range reply.Text {
			time.Sleep(reply.Pace)
			if o.ctx.Err() != nil || !yield(chunk) {
				return
			}
		}
		if reply.Hold {
			o.hold()
		}
		slices.Values(reply.Rest)(yield)
	}
}

// event sends one server-sent event, whose name may be empty.
func (o *output) event(name string, data any) { o.rawEvent(name, encode(data)) }

func (o *output) rawEvent(name, data string) {
	o.w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		name = "event: " + name + "\n"
	}
	_, _ = fmt.Fprintf(o.w, "%sdata: %s\n\n", name, data) // The agent may have disconnected.
	_ = http.NewResponseController(o.w).Flush()
}

// json sends a complete response that is not a stream.
func (o *output) json(status int, body any) {
	o.w.Header().Set("Content-Type", "application/json")
	o.w.WriteHeader(status)
	_, _ = io.WriteString(o.w, encode(body)) // The agent may have disconnected.
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only a mistake in a test's script can cause this.
	}
	return string(data)
}

// content is text that comes as a string, or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += content(part.Text)
	}
	return err
}
