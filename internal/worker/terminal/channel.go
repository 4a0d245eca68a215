package terminal

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	// maxBacklog is how far a viewer may fall behind, in bytes, before it is
	// given a new screen in place of what it missed.
	maxBacklog = 8 << 20
	// frameCost is what a frame counts beyond its bytes, so that tiny ones are bounded too.
	frameCost = 64
	// maxJoined bounds the output that is joined into one frame.
	maxJoined = 32 << 10
	// Once all terminals together hold maxTotalBacklog, a viewer may fall only tightBacklog behind.
	maxTotalBacklog = 24 << 20
	tightBacklog    = 64 << 10
)

// totalBacklog is the sum of every channel's held.
var totalBacklog atomic.Int64

var errBroken = errors.New("the terminal closed before its screen came")

// channel fans one stream out. Nothing here ever waits for a viewer.
type channel struct {
	stream runtime.Stream

	mu         sync.Mutex
	viewers    map[*viewer]struct{}
	refreshing bool // a screen is on its way
	closed     bool
	held       int // the bytes that its viewers have yet to read, if that is more than tightBacklog
}

// viewer is guarded by its channel's lock. Frames are shared among viewers.
type viewer struct {
	channel *channel
	leave   func(*viewer)
	wake    chan struct{}

	frames      []api.Frame
	backlog     int
	wantsScreen bool
	blank       bool // it has no screen to put output on
}

func (c *channel) add(leave func(*viewer)) *viewer {
	c.mu.Lock()
	defer c.mu.Unlock()
	v := &viewer{channel: c, leave: leave, wake: make(chan struct{}, 1), wantsScreen: true, blank: true}
	c.viewers[v] = struct{}{}
	return v
}

func (c *channel) remove(v *viewer) (left int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.viewers, v)
	c.recount()
	return len(c.viewers)
}

func (c *channel) isClosed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed
}

func (c *channel) close() {
	c.stream.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for v := range c.viewers {
		v.signal()
	}
}

func (c *channel) publish(frame api.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refreshing = c.refreshing && !isScreen(frame)
	for v := range c.viewers {
		v.offer(frame)
	}
	c.recount()
}

// recount updates totalBacklog. The viewers share the frames' bytes, and each has its own list of them.
func (c *channel) recount() {
	const listEntrySize = 32
	longest, lists := 0, 0
	for v := range c.viewers {
		longest, lists = max(longest, v.backlog), lists+listEntrySize*len(v.frames)
	}
	held := longest + lists
	if held <= tightBacklog {
		held = 0
	}
	if held != c.held {
		totalBacklog.Add(int64(held - c.held))
		c.held = held
	}
}

// replaceScreens gives every viewer a screen, whether it asked or not.
func (c *channel) replaceScreens(screen api.Screen) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refreshing = false
	for v := range c.viewers {
		v.forget()
		v.offer(screen)
	}
}

func (v *viewer) offer(frame api.Frame) {
	if isScreen(frame) && !v.wantsScreen || !isScreen(frame) && v.blank {
		return
	}
	v.frames = append(v.frames, frame)
	switch frame := frame.(type) {
	case api.Screen:
		v.wantsScreen, v.blank = false, false
		if slices.ContainsFunc(v.frames[:len(v.frames)-1], isScreen) {
			// It has yet to read the last one, which this one outdates.
			v.frames, v.backlog = []api.Frame{frame}, 0
		}
	case api.Size:
		// Terminals differ in how they reflow, so the runtime's result is the one to show.
		v.wantsScreen = true
	case api.Output:
		v.backlog += len(frame.Data) + frameCost
		if v.backlog > maxBacklog || v.backlog > tightBacklog && totalBacklog.Load() > maxTotalBacklog {
			v.forget()
		}
	}
	v.signal()
}

func isScreen(frame api.Frame) bool {
	_, ok := frame.(api.Screen)
	return ok
}

func (v *viewer) forget() { v.frames, v.backlog, v.wantsScreen, v.blank = nil, 0, true, true }

func (v *viewer) signal() {
	select {
	case v.wake <- struct{}{}:
	default:
	}
}

func (v *viewer) Close() { v.leave(v) }

func (v *viewer) Next(ctx context.Context) (api.Frame, error) {
	for {
		frame, refresh, err := v.take()
		if frame != nil || err != nil {
			return frame, err
		}
		// Only a viewer who is reading asks, so a stalled one costs no captures.
		if refresh {
			v.channel.stream.Refresh()
		}
		select {
		case <-v.wake:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (v *viewer) take() (_ api.Frame, refresh bool, _ error) {
	c := v.channel
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case len(v.frames) > 0:
		frame := v.pop()
		if c.held > 0 && len(v.frames) == 0 {
			c.recount()
		}
		return frame, false, nil
	case c.closed && v.blank:
		return nil, false, errBroken
	case c.closed:
		return nil, false, io.EOF
	case v.wantsScreen && !c.refreshing:
		c.refreshing = true
		return nil, true, nil
	}
	return nil, false, nil
}

// pop takes the next frame, joining a run of output into one.
func (v *viewer) pop() api.Frame {
	var run [][]byte
	for size := 0; len(run) < len(v.frames) && size < maxJoined; {
		output, ok := v.frames[len(run)].(api.Output)
		if !ok {
			break
		}
		run, size = append(run, output.Data), size+len(output.Data)
		v.backlog -= len(output.Data) + frameCost
	}
	frame, taken := v.frames[0], max(len(run), 1)
	clear(v.frames[:taken])
	v.frames = v.frames[taken:]
	if len(run) > 1 {
		return api.Output{Data: slices.Concat(run...)}
	}
	return frame
}
