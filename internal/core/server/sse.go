package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
)

const eventStreamType = "text/event-stream"

const (
	// heartbeatEvery keeps proxies from closing a quiet stream, and lets clients notice a dead one.
	heartbeatEvery = 5 * time.Second
	// A client that takes longer than stallLimit over one writeChunk is dropped. It can resume.
	stallLimit = 20 * time.Second
	writeChunk = 64 << 10
)

func wantsEventStream(accept string) bool {
	return strings.Contains(strings.ToLower(accept), eventStreamType)
}

type message struct {
	id, name string
	data     any
}

// eventStream is an open SSE response that several goroutines can write to.
type eventStream struct {
	ctx     context.Context // ends with the connection
	cancel  context.CancelFunc
	writers sync.WaitGroup

	mu       sync.Mutex
	exchange *exchange
	deadline time.Time
}

// openStream gives nil for a HEAD, whose client takes the headers for the whole answer and uses the connection again.
func (s *server) openStream(ctx context.Context, w http.ResponseWriter, r *http.Request) *eventStream {
	w.Header().Set("Content-Type", eventStreamType)
	w.Header().Set("Cache-Control", "no-cache, no-store, no-transform")
	w.Header().Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	if r.Method == http.MethodHead {
		return nil
	}
	stream := &eventStream{exchange: exchangeOf(ctx)}
	stream.ctx, stream.cancel = context.WithCancel(ctx)
	allowed := func() bool {
		_, err := s.core.Auth.Authenticate(ctx, identityOf(ctx).token)
		return err == nil
	}
	stream.writers.Go(func() { stream.beat(allowed) })
	return stream
}

// beat also ends the stream of an agent whose session has ended.
func (s *eventStream) beat(allowed func() bool) {
	ticks := time.Tick(heartbeatEvery)
	for s.write([]byte(":\n\n")) == nil {
		select {
		case <-ticks:
			if !allowed() {
				s.cancel()
			}
		case <-s.ctx.Done():
			return
		}
	}
}

// close waits for the other writers: the response is not theirs to use afterwards.
func (s *eventStream) close() {
	s.cancel()
	s.writers.Wait()
}

// encode adds a message to text.
func (m message) encode(text *bytes.Buffer) error {
	if m.id != "" {
		text.WriteString("id: " + m.id + "\n")
	}
	text.WriteString("event: " + m.name + "\ndata: ")
	if output, ok := m.data.(api.Output); ok {
		text.Write(append(output.AppendJSON(text.AvailableBuffer()), '\n'))
	} else if err := json.NewEncoder(text).Encode(m.data); err != nil {
		return err
	}
	return text.WriteByte('\n')
}

// cost returns the memory that sending a frame or a delta takes, or zero if terminalCost covers it.
func (m message) cost() int {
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
	if copies*size <= terminalCost {
		return 0
	}
	return copies * size
}

// send writes and flushes a frame or a delta.
func (s *eventStream) send(m message) error {
	if cost := m.cost(); cost > 0 {
		if !s.reserve(cost, roomTimeout) {
			return errBusy
		}
		defer s.release(cost)
	}
	var text bytes.Buffer
	if err := m.encode(&text); err != nil {
		return err
	}
	return s.write(text.Bytes())
}

func (s *eventStream) reserve(size int, timeout time.Duration) bool {
	return s.exchange.limits.answers.Reserve(s.ctx, s.exchange.client, size, timeout)
}

func (s *eventStream) release(size int) { s.exchange.limits.answers.Release(s.exchange.client, size) }

func (s *eventStream) write(text []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.exchange.waitForClient(s.drop, func() error { return s.writeChunks(text) })
	if err != nil {
		s.cancel()
	}
	return err
}

func (s *eventStream) drop() {
	s.cancel()
	s.exchange.stopTransfers()
}

func (s *eventStream) writeChunks(text []byte) error {
	for chunk := range slices.Chunk(text, writeChunk) {
		// A flood of output never waits, and so would never notice.
		if cause := context.Cause(s.ctx); errors.Is(cause, auth.ErrRevoked) {
			return cause
		}
		// Moving the deadline for each echo would slow it.
		if time.Until(s.deadline) < stallLimit {
			s.deadline = time.Now().Add(stallLimit + time.Second)
			if err := s.exchange.control.SetWriteDeadline(s.deadline); err != nil {
				return err
			}
		}
		if err := s.exchange.send(chunk); err != nil {
			return err
		}
	}
	return s.exchange.control.Flush()
}
