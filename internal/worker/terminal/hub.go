package terminal

import (
	"context"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// Hub shares the terminal of one run among all its viewers. It opens the runtime's stream
// for the first viewer, and closes it after the last.
type Hub struct {
	runtime runtime.Terminal
	id      string

	mu        sync.Mutex
	broadcast *broadcast
	ended     bool
}

// NewHub returns the hub for a session's run.
func NewHub(r runtime.Terminal, id string) *Hub { return &Hub{runtime: r, id: id} }

// Join adds a viewer, whose first frame is a Screen.
func (h *Hub) Join(ctx context.Context) (api.Viewer, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended {
		return nil, runtime.ErrGone
	}
	if h.broadcast == nil || h.broadcast.isClosed() {
		opened, err := h.open(ctx)
		if err != nil {
			return nil, err
		}
		h.broadcast = opened
	}
	return h.broadcast.add(h.leave), nil
}

func (h *Hub) open(ctx context.Context) (_ *broadcast, err error) {
	c := &broadcast{viewers: map[*viewer]struct{}{}}
	c.stream, err = h.runtime.StreamSession(ctx, h.id, c.publish)
	if api.HasCode(err, api.CodeUnsupported) {
		// The runtime can't stream, so capture its screen regularly.
		c.stream = poll(h.runtime, h.id, c.replaceScreens)
		err = nil
	}
	if err != nil {
		return nil, err
	}
	go func() {
		<-c.stream.Done()
		c.close()
	}()
	return c, nil
}

func (h *Hub) leave(v *viewer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if remaining := v.broadcast.remove(v); remaining == 0 {
		v.broadcast.close()
	}
}

// End closes the hub when the run has ended. Viewers can still read their queued frames. A viewer that is waiting for
// a screen gets the given one.
func (h *Hub) End(last api.Screen) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended = true
	if h.broadcast == nil {
		return
	}
	if polled, ok := h.broadcast.stream.(*poller); ok {
		polled.Close()
		h.broadcast.replaceScreens(last)
	} else {
		h.broadcast.publish(last)
	}
	h.broadcast.close()
}

// NewStaticViewer returns a viewer that gets one screen and then ends.
func NewStaticViewer(screen api.Screen) api.Viewer {
	c := &broadcast{viewers: map[*viewer]struct{}{}}
	v := c.add(func(*viewer) {})
	c.publish(screen)
	c.closed = true
	return v
}
