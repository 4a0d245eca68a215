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
	// maxBacklog is how far a viewer may fall behind, in bytes, before it
	// gets a new screen in place of the output that it missed.
	maxBacklog = 8 << 20
	// frameCost is added to the size of each frame, so that the number of tiny frames is limited too.
	frameCost = 64
	// maxJoined is the size at which no more output is joined into one frame.
	maxJoined = 32 << 10
	// Once all terminals together hold maxTotalBacklog, a viewer may fall only tightBacklog behind.
	maxTotalBacklog = 24 << 20
	tightBacklog    = 64 << 10
)

// totalBacklog is the sum of unreadBytes over all broadcasts.
var totalBacklog atomic.Int64

var errBroken = errors.New("the terminal closed before its screen came")

// broadcast copies the frames of one stream to every viewer's queue. It never waits for a viewer.
type broadcast struct {
	stream runtime.Stream

	mu          sync.Mutex
	viewers     map[*viewer]struct{}
	refreshing  bool // a screen has been requested, and has not arrived yet
	closed      bool
	unreadBytes int // the bytes that its viewers have yet to read, if that is more than tightBacklog
}

// viewer is one reader of a broadcast. The broadcast's lock guards the viewer's queue. The frames'
// bytes are shared among viewers.
type viewer struct {
	broadcast *broadcast
	onClose   func(*viewer)
	wake      chan struct{}

	frames      []api.Frame // the queue
	backlog     int         // the size of the output in the queue
	wantsScreen bool
	hasNoScreen bool // the viewer has no screen yet, so output is of no use to it
}

func (c *broadcast) add(leave func(*viewer)) *viewer {
	c.mu.Lock()
	defer c.mu.Unlock()
	v := &viewer{broadcast: c, onClose: leave, wake: make(chan struct{}, 1), wantsScreen: true, hasNoScreen: true}
	c.viewers[v] = struct{}{}
	return v
}

func (c *broadcast) remove(v *viewer) (remaining int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.viewers, v)
	c.recount()
	return len(c.viewers)
}

func (c *broadcast) isClosed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closed
}

func (c *broadcast) close() {
	c.stream.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for v := range c.viewers {
		v.signal()
	}
}

func (c *broadcast) publish(frame api.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refreshing = c.refreshing && !isScreen(frame)
	for v := range c.viewers {
		v.offer(frame)
	}
	c.recount()
}

// recount updates totalBacklog. The viewers share the frames' bytes, and each viewer has its own list of frames.
func (c *broadcast) recount() {
	const listEntrySize = 32
	longest, lists := 0, 0
	for v := range c.viewers {
		longest = max(longest, v.backlog)
		lists += listEntrySize * len(v.frames)
	}
	held := longest + lists
	if held <= tightBacklog {
		held = 0
	}
	if held != c.unreadBytes {
		totalBacklog.Add(int64(held - c.unreadBytes))
		c.unreadBytes = held
	}
}

// replaceScreens replaces every viewer's queue with a screen, whether or not the viewer wanted one.
func (c *broadcast) replaceScreens(screen api.Screen) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refreshing = false
	for v := range c.viewers {
		v.reset()
		v.offer(screen)
	}
}

// offer queues a frame if the viewer can use it.
func (v *viewer) offer(frame api.Frame) {
	if isScreen(frame) && !v.wantsScreen || !isScreen(frame) && v.hasNoScreen {
		return
	}
	v.frames = append(v.frames, frame)
	switch frame := frame.(type) {
	case api.Screen:
		v.wantsScreen = false
		v.hasNoScreen = false
		if slices.ContainsFunc(v.frames[:len(v.frames)-1], isScreen) {
			// The viewer has not read the previous screen yet, and this one makes it obsolete.
			v.frames = []api.Frame{frame}
			v.backlog = 0
		}
	case api.Size:
		// Terminals differ in how they rewrap text after a resize, so get a new screen from the runtime.
		v.wantsScreen = true
	case api.Output:
		v.backlog += len(frame.Data) + frameCost
		if v.backlog > maxBacklog || v.backlog > tightBacklog && totalBacklog.Load() > maxTotalBacklog {
			v.reset()
		}
	}
	v.signal()
}

func isScreen(frame api.Frame) bool {
	_, ok := frame.(api.Screen)
	return ok
}

// reset empties the viewer's queue, and makes it wait for a new screen.
func (v *viewer) reset() {
	v.frames = nil
	v.backlog = 0
	v.wantsScreen = true
	v.hasNoScreen = true
}

func (v *viewer) signal() {
	select {
	case v.wake <- struct{}{}:
	default:
	}
}

func (v *viewer) Close() { v.onClose(v) }

func (v *viewer) Next(ctx context.Context) (api.Frame, error) {
	for {
		frame, refresh, err := v.take()
		if frame != nil || err != nil {
			return frame, err
		}
		// A screen is requested only here, when a viewer reads, so a stalled viewer causes no captures.
		if refresh {
			v.broadcast.stream.Refresh()
		}
		select {
		case <-v.wake:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// take returns the next frame, or nil if there is none yet. refresh tells the caller to request a screen.
func (v *viewer) take() (_ api.Frame, refresh bool, _ error) {
	c := v.broadcast
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case len(v.frames) > 0:
		frame := v.pop()
		if c.unreadBytes > 0 && len(v.frames) == 0 {
			c.recount()
		}
		return frame, false, nil
	case c.closed && v.hasNoScreen:
		return nil, false, errBroken
	case c.closed:
		return nil, false, io.EOF
	case v.wantsScreen && !c.refreshing:
		c.refreshing = true
		return nil, true, nil
	}
	return nil, false, nil
}

// pop removes the next frame from the queue. It joins consecutive output frames into one.
func (v *viewer) pop() api.Frame {
	var chunks [][]byte
	for size := 0; len(chunks) < len(v.frames) && size < maxJoined; {
		output, ok := v.frames[len(chunks)].(api.Output)
		if !ok {
			break
		}
		chunks = append(chunks, output.Data)
		size += len(output.Data)
		v.backlog -= len(output.Data) + frameCost
	}
	frame := v.frames[0]
	taken := max(len(chunks), 1)
	clear(v.frames[:taken])
	v.frames = v.frames[taken:]
	if len(chunks) > 1 {
		return api.Output{Data: slices.Concat(chunks...)}
	}
	return frame
}
