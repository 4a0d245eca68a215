package acp

import (
	"encoding/json"
	"fmt"
	"io"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/internal/agent"
)

// maxWarnings keeps an agent that writes logs to its standard output from flooding the journal.
const maxWarnings = 20

// reader reads the agent's output ahead of the SDK, which would close the connection on a very long
// line, or on a burst of notifications that overflowed its queue. Its methods are called without the lock.
type reader struct{ d *Driver }

// filter handles the notifications in the agent's output, and returns the rest for the SDK to read. Each
// notification is applied before the next line is read, and so before any request or response that follows it.
func (r reader) filter(output io.Reader) io.Reader {
	filtered, toSDK := io.Pipe()
	go func() {
		defer toSDK.Close()
		warnings := 0
		for line := range agent.Lines(output) {
			message, err := r.handleLine(line)
			if err != nil && warnings < maxWarnings {
				warnings++
				r.d.controller.Warn("skipped a line from the agent: %v", err)
			}
			if message != nil {
				_, _ = toSDK.Write(append(message, '\n')) // This can't fail, since the SDK reads to the end.
			}
		}
	}()
	return filtered
}

// handleLine applies a line if it is a notification. It returns what the SDK should get for the line, or nil.
func (r reader) handleLine(line agent.Line) ([]byte, error) {
	if line.DroppedBytes > 0 {
		return replacementFor(line.Text), fmt.Errorf("it had %d bytes, and was cut at %d", len(line.Text)+line.DroppedBytes, agent.MaxLine)
	}
	var message struct {
		ID, Params json.RawMessage
		Method     string
		Error      *sdk.RequestError // This is decoded only to check it: the SDK would drop a response with a malformed error.
	}
	if err := json.Unmarshal(line.Text, &message); err != nil {
		return replacementFor(line.Text), fmt.Errorf("it is not JSON-RPC: %.200s", agent.HideSecrets(string(line.Text), r.d.controller.Secrets))
	}
	switch handle := r.d.quirks.Notifications[message.Method]; {
	case message.Method == sdk.ClientMethodSessionUpdate:
		return nil, r.d.updates.apply(message.Params)
	case handle != nil:
		return nil, handle(message.Params)
	case message.ID == nil && message.Method != "$/cancel_request": // All other notifications are ignored.
		return nil, nil
	}
	return line.Text, nil
}

// replacementFor turns an unreadable request or response into one that fails, so that neither side waits for it forever.
func replacementFor(line []byte) []byte {
	fields := agent.Salvage(line)
	has := func(key string) bool {
		_, found := fields[key]
		return found
	}
	switch id := fields["id"]; {
	case id == nil:
	case has("method"), has("params"):
		return fmt.Appendf(nil, `{"id":%s,"method":"_unreadable"}`, id)
	case has("result"), has("error"):
		return fmt.Appendf(nil, `{"id":%s,"error":{"code":-32700,"message":"the agent's answer was too long or broken"}}`, id)
	}
	return nil
}
