package harness

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// AllEvents returns all events that the caller may read, or only those of the given types.
func AllEvents(t *testing.T, a *Andon, types ...string) []api.Event {
	t.Helper()
	var events []api.Event
	for page := (api.EventPage{More: true}); page.More; {
		page = Must(a.Client.ReadEvents(a.Context(), api.EventQuery{Cursor: page.Cursor, Types: types}))(t)
		events = append(events, page.Events...)
	}
	return events
}

// StreamRequest returns a GET request for server-sent events.
func StreamRequest(a *Andon, path string) *http.Request {
	request := a.Request("GET", path, "")
	request.Header.Set("Accept", "text/event-stream")
	return request
}

// NextLine reads a stream up to the next line with this prefix, and returns the rest of that line.
func NextLine(t *testing.T, stream *bufio.Reader, prefix string) string {
	t.Helper()
	for {
		line, err := stream.ReadString('\n')
		require.NoError(t, err, "waiting for %q", prefix)
		if rest, found := strings.CutPrefix(line, prefix); found {
			return strings.TrimSpace(rest)
		}
	}
}

// WarningsOf returns all the warnings that a session has logged, as one text.
func WarningsOf(s *Session) string {
	return fmt.Sprint(Payloads[api.AgentWarned](s))
}

// Payloads returns the payloads of a session's events of one type, oldest first.
func Payloads[P api.Payload](s *Session) (payloads []P) {
	s.a.t.Helper()
	var zero P
	for _, event := range s.Events(zero.EventType()) {
		if payload, ok := event.Payload.(P); ok {
			payloads = append(payloads, payload)
		}
	}
	return payloads
}

// AwaitPayload waits for a session's nth event of one type, counted from 1, and returns its payload.
func AwaitPayload[P api.Payload](s *Session, n int) P {
	s.a.t.Helper()
	var payloads []P
	s.Await("log another "+(*new(P)).EventType(), func(api.Session) bool {
		payloads = Payloads[P](s)
		return len(payloads) >= n
	})
	return payloads[n-1]
}
