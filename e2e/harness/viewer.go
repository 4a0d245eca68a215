package harness

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/api"
)

// Viewer collects the frames of one connection to a session's stream.
type Viewer struct {
	a      *Andon
	hangUp context.CancelFunc
	done   chan struct{}

	mu     sync.Mutex
	frames []api.Frame
	err    error
}

// Watch opens the session's stream, and waits for its first frame.
func (s *Session) Watch() *Viewer {
	s.a.t.Helper()
	ctx, hangUp := context.WithCancel(s.a.t.Context())
	v := &Viewer{a: s.a, hangUp: hangUp, done: make(chan struct{})}
	stream := s.a.Client.Stream(ctx, s.ID)
	go func() {
		defer close(v.done)
		for frame, err := range stream {
			v.mu.Lock()
			v.err = err
			if err == nil {
				v.frames = append(v.frames, frame)
			}
			v.mu.Unlock()
		}
	}()
	s.a.Await("the first frame", func() bool { return v.ended() || len(v.Frames()) > 0 })
	if len(v.Frames()) == 0 {
		s.a.t.Fatalf("the stream ended with no frame: %v", v.err)
	}
	return v
}

// Frames gives what has come so far.
func (v *Viewer) Frames() []api.Frame {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.frames)
}

// Text gives the latest snapshot and all output since: what a terminal would have been fed.
func (v *Viewer) Text() string {
	var text strings.Builder
	for _, frame := range v.Frames() {
		switch frame := frame.(type) {
		case api.Screen:
			text.Reset()
			text.Write(frame.Data)
		case api.Output:
			text.Write(frame.Data)
		}
	}
	return text.String()
}

func (v *Viewer) AwaitText(text string) string {
	v.a.t.Helper()
	return v.a.awaitText(text, v.Text)
}

// AwaitEnd waits for the stream to end, and gives its last frame, and the error if it was cut.
func (v *Viewer) AwaitEnd() (api.Frame, error) {
	v.a.t.Helper()
	v.a.Await("the stream to end", v.ended)
	return v.frames[len(v.frames)-1], v.err
}

func (v *Viewer) Close() {
	v.hangUp()
	<-v.done
}

func (v *Viewer) ended() bool {
	select {
	case <-v.done:
		return true
	default:
		return false
	}
}
