package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/server/limits"
)

// heartbeatInterval keeps proxies from closing a quiet stream, and lets clients notice a dead one.
const heartbeatInterval = 5 * time.Second

// heartbeat is an empty comment.
const heartbeat = ":\n\n"

// eventStream is an open response of server-sent events. Several goroutines can write to it.
type eventStream struct {
	ctx     context.Context // ends when the stream does
	cancel  context.CancelFunc
	out     *limits.Stream
	writers sync.WaitGroup // the goroutines that write, other than the handler's
}

// openStream starts a response of server-sent events. The caller must close the stream.
// For a HEAD request it returns nil, because that client reuses the connection as soon as it has the headers.
func (s *server) openStream(ctx context.Context, w http.ResponseWriter, r *http.Request) *eventStream {
	w.Header().Set("Content-Type", limits.EventStreamType)
	w.Header().Set("Cache-Control", "no-cache, no-store, no-transform")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	if r.Method == http.MethodHead {
		return nil
	}
	stream := &eventStream{}
	stream.ctx, stream.cancel = context.WithCancel(ctx)
	stream.out = limits.FromContext(ctx).Stream(stream.ctx, stream.cancel, stream.checkNotRevoked)
	isTokenValid := func() bool {
		_, err := s.core.Auth.Authenticate(ctx, identityOf(ctx).token)
		return err == nil
	}
	stream.writers.Go(func() { stream.sendHeartbeats(isTokenValid) })
	return stream
}

// checkNotRevoked runs before each write. A writer that always has more
// output never waits on its context, and so would not notice a revocation.
func (s *eventStream) checkNotRevoked() error {
	if cause := context.Cause(s.ctx); errors.Is(cause, auth.ErrRevoked) {
		return cause
	}
	return nil
}

// sendHeartbeats also checks the token at each heartbeat. That ends an agent's stream once its session has ended.
func (s *eventStream) sendHeartbeats(isTokenValid func() bool) {
	ticks := time.Tick(heartbeatInterval)
	for {
		if err := s.out.Send([]byte(heartbeat)); err != nil {
			return
		}
		select {
		case <-ticks:
			if !isTokenValid() {
				s.cancel()
			}
		case <-s.ctx.Done():
			return
		}
	}
}

// send writes and flushes a terminal frame or a delta.
func (s *eventStream) send(m sseMessage) error {
	if cost := m.extraCost(); cost > 0 {
		if !s.out.Reserve(cost, limits.MemoryTimeout) {
			return limits.ErrBusy
		}
		defer s.out.Release(cost)
	}
	var text bytes.Buffer
	if err := m.encode(&text); err != nil {
		return err
	}
	return s.out.Send(text.Bytes())
}

// close ends the stream. It waits for the other writers, because they must not use the response after the handler returns.
func (s *eventStream) close() {
	s.cancel()
	s.writers.Wait()
}

// sseMessage is one server-sent event.
type sseMessage struct {
	id   string // optional
	name string
	data any // sent as JSON
}

// encode appends the message to text.
func (m sseMessage) encode(text *bytes.Buffer) error {
	if m.id != "" {
		text.WriteString("id: " + m.id + "\n")
	}
	text.WriteString("event: " + m.name + "\ndata: ")
	if output, ok := m.data.(api.Output); ok {
		// Terminal output is most of the traffic, so it has a faster encoder of its own.
		text.Write(append(output.AppendJSON(text.AvailableBuffer()), '\n'))
	} else if err := json.NewEncoder(text).Encode(m.data); err != nil {
		return err
	}
	return text.WriteByte('\n')
}

// extraCost returns the memory to reserve for sending a frame or a delta. It is zero if limits.TerminalCost covers the message.
func (m sseMessage) extraCost() int {
	const copies = 4 // the data, its encoding, and the encoder's buffer
	size := 0
	switch data := m.data.(type) {
	case api.Output:
		size = len(data.Data)
	case api.Screen:
		size = len(data.Data)
	case api.Delta:
		size = len(data.Text)
	}
	if copies*size <= limits.TerminalCost {
		return 0
	}
	return copies * size
}
