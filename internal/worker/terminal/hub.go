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

	mu      sync.Mutex
	channel *channel
	ended   bool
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
	if h.channel == nil || h.channel.isClosed() {
		opened, err := h.open(ctx)
		if err != nil {
			return nil, err
		}
		h.channel = opened
	}
	return h.channel.add(h.leave), nil
}

func (h *Hub) open(ctx context.Context) (_ *channel, err error) {
	c := &channel{viewers: map[*viewer]struct{}{}}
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
	if remaining := v.channel.remove(v); remaining == 0 {
		v.channel.close()
	}
}

// End closes the hub when the run has ended. Viewers can still read their queued frames, and those who wait for a screen get last.
func (h *Hub) End(last api.Screen) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended = true
	if h.channel == nil {
		return
	}
	if polled, ok := h.channel.stream.(*poller); ok {
		polled.Close()
		h.channel.replaceScreens(last)
	} else {
		h.channel.publish(last)
	}
	h.channel.close()
}

// Still returns a viewer that gets one screen and then ends.
func Still(screen api.Screen) api.Viewer {
	c := &channel{viewers: map[*viewer]struct{}{}}
	v := c.add(func(*viewer) {})
	c.publish(screen)
	c.closed = true
	return v
}
