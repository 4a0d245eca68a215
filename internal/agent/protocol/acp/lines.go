package acp

import (
	"encoding/json"
	"fmt"
	"io"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/internal/agent"
)

// maxComplaints keeps an agent that logs to its output from filling our log.
const maxComplaints = 20

// sift takes the agent's updates out of its output, and gives the rest for the
// SDK to read. The SDK would hang up on a long line, or on a burst of notifications
// that outran its queue. Here each update is applied before the next line is
// read, so it also comes before the request or response that follows it.
func (d *driver) sift(output io.Reader) io.Reader {
	rest, pass := io.Pipe()
	go func() {
		defer pass.Close()
		complaints := 0
		for line := range agent.Lines(output) {
			message, err := d.take(line)
			if err != nil && complaints < maxComplaints {
				complaints++
				d.desk.Warn("skipped a line from the agent: %v", err)
			}
			if message != nil {
				_, _ = pass.Write(append(message, '\n')) // The SDK reads to the end.
			}
		}
	}()
	return rest
}

// take gives what the SDK should get for a line, if anything.
func (d *driver) take(line agent.Line) ([]byte, error) {
	if line.Cut > 0 {
		return standInFor(line.Text), fmt.Errorf("it had %d bytes, and was cut at %d", len(line.Text)+line.Cut, agent.MaxLine)
	}
	var message struct {
		ID, Params json.RawMessage
		Method     string
		Error      *sdk.RequestError // The SDK would drop an answer with one that it can't read.
	}
	if json.Unmarshal(line.Text, &message) != nil {
		return standInFor(line.Text), fmt.Errorf("it is not JSON-RPC: %.200s", agent.Hide(string(line.Text), d.desk.Secrets))
	}
	switch {
	case message.Method == sdk.ClientMethodSessionUpdate:
		return nil, d.update(message.Params)
	case message.Method == claudeMessageMethod:
		return nil, d.followClaude(message.Params)
	case message.ID == nil && message.Method != "$/cancel_request": // We have no use for any other notification.
		return nil, nil
	}
	return line.Text, nil
}

// standInFor turns a request or response that can't be read into one that fails, so that neither side waits for ever.
func standInFor(line []byte) []byte {
	fields := agent.Salvage(line)
	has := func(key string) bool { _, found := fields[key]; return found }
	switch id := fields["id"]; {
	case id == nil:
	case has("method"), has("params"):
		return fmt.Appendf(nil, `{"id":%s,"method":"_unreadable"}`, id)
	case has("result"), has("error"):
		return fmt.Appendf(nil, `{"id":%s,"error":{"code":-32700,"message":"the agent's answer was too long or broken"}}`, id)
	}
	return nil
}
