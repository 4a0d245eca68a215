// Package terminal shares one live channel of a session among all who watch it.
package terminal

import (
	"context"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// Hub is the terminal of one run. Its channel opens for the first viewer and
// closes after the last.
type Hub struct {
	runtime runtime.Terminal
	id      string

	mu      sync.Mutex
	channel *channel
	ended   bool
}

// NewHub makes the hub of a session.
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
		c.stream, err = poll(h.runtime, h.id, c.replaceScreens), nil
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
	if v.channel.remove(v) == 0 {
		v.channel.close()
	}
}

// End lets the viewers read what is left. Those who are behind get the last screen.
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

// Still gives a viewer of a terminal that will never change.
func Still(screen api.Screen) api.Viewer {
	c := &channel{viewers: map[*viewer]struct{}{}}
	v := c.add(func(*viewer) {})
	c.publish(screen)
	c.closed = true
	return v
}
