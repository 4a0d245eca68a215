package harness

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/api"
)

// Viewer collects the frames from one connection to a session's terminal stream.
type Viewer struct {
	a      *Andon
	cancel context.CancelFunc
	done   chan struct{}

	mu     sync.Mutex
	frames []api.Frame
	err    error
}

// Watch opens the session's terminal stream, and waits for its first frame.
func (s *Session) Watch() *Viewer {
	s.a.t.Helper()
	ctx, cancel := context.WithCancel(s.a.t.Context())
	v := &Viewer{a: s.a, cancel: cancel, done: make(chan struct{})}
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

// Frames returns the frames that have arrived so far.
func (v *Viewer) Frames() []api.Frame {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Clone(v.frames)
}

// Text returns the latest screen and all output since, which is what a viewer would write to its terminal.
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
	return awaitText(v.a, text, v.Text)
}

// AwaitEnd waits for the stream to end. It returns the last frame, and an error if the connection broke.
func (v *Viewer) AwaitEnd() (api.Frame, error) {
	v.a.t.Helper()
	v.a.Await("the stream to end", v.ended)
	return v.frames[len(v.frames)-1], v.err
}

func (v *Viewer) Close() {
	v.cancel()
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
