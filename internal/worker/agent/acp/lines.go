package acp

import (
	"encoding/json"
	"fmt"
	"io"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/internal/worker/agent/desk"
	"github.com/andon/andon/internal/worker/pattern"
)

// maxComplaints keeps an agent that logs to its output from filling our log.
const maxComplaints = 20

// sift takes the agent's updates out of its output, and gives the rest for the
// SDK to read. The SDK would hang up on a long line, or on a burst of updates
// that outran its queue. Here each update is applied before the next line is
// read, so it also comes before the request or response that follows it.
func (d *driver) sift(output io.Reader) io.Reader {
	rest, pass := io.Pipe()
	go func() {
		defer pass.Close()
		complaints := 0
		for line := range desk.Lines(output) {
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
func (d *driver) take(line desk.Line) ([]byte, error) {
	if line.Cut > 0 {
		return standInFor(line.Text), fmt.Errorf("it had %d bytes, and was cut at %d", len(line.Text)+line.Cut, desk.MaxLine)
	}
	var message struct {
		Method string
		Params json.RawMessage
	}
	if json.Unmarshal(line.Text, &message) != nil {
		return standInFor(line.Text), fmt.Errorf("it is not JSON-RPC: %.200s", desk.Hide(string(line.Text), d.desk.Secrets))
	}
	if message.Method == sdk.ClientMethodSessionUpdate {
		return nil, d.update(message.Params)
	}
	return line.Text, nil
}

var messageHead = pattern.Lazy(`^\{\s*(?:"jsonrpc":\s*"2.0",\s*)?"id":\s*(\d+|"[\w-]*"),\s*"(method|result|error)"`)

// standInFor turns a request or response that can't be read into one that fails, so that neither side waits for ever.
func standInFor(line []byte) []byte {
	switch head := messageHead().FindSubmatch(line); {
	case head == nil:
		return nil
	case string(head[2]) == "method":
		return fmt.Appendf(nil, `{"id":%s,"method":"_unreadable"}`, head[1])
	default:
		return fmt.Appendf(nil, `{"id":%s,"error":{"code":-32700,"message":"the agent's answer was too long or broken"}}`, head[1])
	}
}
