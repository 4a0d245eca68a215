package terminal

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// fakeRuntime is a runtime whose screen is the last thing that it printed.
type fakeRuntime struct {
	runtime.Terminal
	cantStream bool

	mu       sync.Mutex
	screen   api.Screen
	streams  []*fakeStream
	captures int
}

type fakeStream struct {
	runtime *fakeRuntime
	emit    func(api.Frame)
	ctx     context.Context
	cancel  context.CancelFunc
}

func (r *fakeRuntime) StreamSession(_ context.Context, _ string, emit func(api.Frame)) (runtime.Stream, error) {
	if r.cantStream {
		return nil, api.Unsupported("no stream")
	}
	s := &fakeStream{runtime: r, emit: emit}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	r.streams = append(r.streams, s)
	return s, nil
}

func (r *fakeRuntime) Capture(context.Context, string) (api.Screen, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.captures++
	return r.screen, nil
}

func (r *fakeRuntime) captured() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.captures
}

func (r *fakeRuntime) print(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.screen.Data = []byte(text)
	r.emit(output(text))
}

func (r *fakeRuntime) resize(size api.Size) {
	r.screen.Size = size
	r.emit(size)
}

func (r *fakeRuntime) emit(frame api.Frame) {
	for _, s := range r.streams {
		if s.ctx.Err() == nil {
			s.emit(frame)
		}
	}
}

func (s *fakeStream) Refresh() {
	screen, _ := s.runtime.Capture(s.ctx, "")
	s.emit(screen)
}

func (s *fakeStream) Done() <-chan struct{} { return s.ctx.Done() }
func (s *fakeStream) Close()                { s.cancel() }

func screen(text string) api.Screen { return api.Screen{Data: []byte(text)} }
func output(text string) api.Output { return api.Output{Data: []byte(text)} }

// newHub is for use in a synctest bubble, where time is fake and a leaked goroutine fails the test.
func newHub() (*Hub, *fakeRuntime) {
	r := &fakeRuntime{screen: screen("start")}
	return NewHub(r, "s"), r
}

func join(t *testing.T, hub *Hub) api.Viewer {
	t.Helper()
	v, err := hub.Join(t.Context())
	require.NoError(t, err)
	t.Cleanup(v.Close)
	return v
}

// drain reads until no frame arrives for a second, or the terminal ends.
func drain(v api.Viewer) (frames []api.Frame, _ error) {
	for {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		frame, err := v.Next(ctx)
		cancel()
		if err != nil {
			return frames, err
		}
		frames = append(frames, frame)
	}
}

func expect(t *testing.T, v api.Viewer, want ...api.Frame) {
	t.Helper()
	frames, err := drain(v)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Equal(t, want, frames)
}

func expectLast(t *testing.T, v api.Viewer, want ...api.Frame) {
	t.Helper()
	frames, err := drain(v)
	require.ErrorIs(t, err, io.EOF)
	require.Equal(t, want, frames)
}

func TestViewersShareOneStreamWhichClosesAfterTheLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r := newHub()
		first, second := join(t, hub), join(t, hub)
		require.Len(t, r.streams, 1)
		first.Close()
		first.Close()
		assert.NoError(t, r.streams[0].ctx.Err())
		second.Close()
		assert.Error(t, r.streams[0].ctx.Err())

		expect(t, join(t, hub), screen("start"))
		assert.Len(t, r.streams, 2)
	})
}

func TestALateViewerGetsAScreenAndDisturbsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r := newHub()
		early := join(t, hub)
		expect(t, early, screen("start"))
		r.print("a")
		late := join(t, hub)
		r.print("b")
		expect(t, late, screen("b"))
		r.print("c")

		expect(t, late, output("c"))
		expect(t, early, output("abc"))
	})
}

func TestASlowViewerGetsANewScreenAndSlowsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r := newHub()
		slow, fast := join(t, hub), join(t, hub)
		expect(t, fast, screen("start"))
		expect(t, slow, screen("start"))
		chunk := strings.Repeat("x", maxBacklog/8)
		for range 20 {
			r.print(chunk)
			expect(t, fast, output(chunk))
		}
		r.print("now")
		assert.Equal(t, 1, r.captured(), "a stalled viewer costs no captures")

		expect(t, slow, screen("now"))
		expect(t, fast, output("now"))
	})
}

func TestStalledViewersOfManyTerminalsShareOneBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		chunk, held := strings.Repeat("x", maxBacklog/8), 0
		var stalled []api.Viewer
		for range 20 {
			hub, r := newHub()
			v := join(t, hub)
			expect(t, v, screen("start"))
			for range 7 {
				r.print(chunk)
			}
			stalled = append(stalled, v)
		}
		for _, v := range stalled {
			frames, _ := drain(v)
			for _, frame := range frames {
				if output, ok := frame.(api.Output); ok {
					held += len(output.Data)
				}
			}
		}
		assert.Positive(t, held)
		assert.LessOrEqual(t, held, maxTotalBacklog+len(chunk))
		assert.Zero(t, totalBacklog.Load(), "what was read no longer counts")
	})
}

func TestAResizeBringsANewScreenAndAStalledViewerKeepsFew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r := newHub()
		stalled, reading := join(t, hub), join(t, hub)
		expect(t, reading, screen("start"))
		for cols := range 100 {
			size := api.Size{Cols: cols + 1, Rows: 10}
			r.resize(size)
			expect(t, reading, size, api.Screen{Data: []byte("start"), Size: size})
		}

		frames, _ := drain(stalled)
		assert.LessOrEqual(t, len(frames), 3)
		assert.IsType(t, api.Screen{}, frames[0])
		assert.Equal(t, r.screen, frames[len(frames)-1])
	})
}

func TestTheEndLetsEachViewerFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r := newHub()
		current := join(t, hub)
		expect(t, current, screen("start"))
		behind := join(t, hub)
		r.print("bye")
		hub.End(screen("last"))

		expectLast(t, current, output("bye"))
		expectLast(t, behind, screen("last"))
		_, err := hub.Join(t.Context())
		assert.ErrorIs(t, err, runtime.ErrGone)
		expectLast(t, NewStaticViewer(screen("last")), screen("last"))
	})
}

func TestABrokenStreamEndsItsViewersAndTheNextOpensAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r := newHub()
		old := join(t, hub)
		expect(t, old, screen("start"))
		r.streams[0].Close()
		expectLast(t, old)

		next := join(t, hub)
		old.Close()
		expect(t, next, screen("start"))
	})
}

func TestWithoutAStreamTheScreenIsPolledWhileSomeoneWatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hub, r := newHub()
		r.cantStream = true
		first := join(t, hub)
		expect(t, first, screen("start"))
		r.print("changed")
		expect(t, first, screen("changed"))
		second := join(t, hub)
		expect(t, second, screen("changed"))

		captures := func() int {
			synctest.Wait()
			before := r.captured()
			time.Sleep(5 * time.Second)
			synctest.Wait()
			return r.captured() - before
		}
		assert.Equal(t, 10, captures(), "one each 500 ms, for all viewers")
		first.Close()
		second.Close()
		assert.Zero(t, captures())

		third := join(t, hub)
		expect(t, third, screen("changed"))
		hub.End(screen("last"))
		expectLast(t, third, screen("last"))
	})
}
