package workerrpc

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/andon/andon/api"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fakeCore accepts every registration and heartbeat.
type fakeCore struct{ Scheduler }

func (fakeCore) Register(context.Context, api.WorkerInfo, *Live) (api.Registration, error) {
	return api.Registration{}, nil
}

func (fakeCore) Heartbeat(context.Context, api.WorkerRef, api.WorkerInfo) error { return nil }

// connect opens a real connection to a worker that has these handlers, and returns both of its ends.
func connect(t *testing.T, live *Live) (context.Context, *Core, *WorkerConn) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	accepted := make(chan *WorkerConn, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		worker, err := Accept(w, r)
		if !assert.NoError(t, err) {
			return
		}
		running.Go(func() { worker.Serve(ctx, fakeCore{}) })
		select {
		case accepted <- worker:
		default:
		}
	}))
	t.Cleanup(func() {
		cancel()
		server.Close()
		running.Wait()
	})
	core := NewCore(func(context.Context) (Cores, error) { return Cores{URLs: []string{server.URL}}, nil })
	running.Go(func() { assert.NoError(t, core.Run(ctx)) })
	_, err := core.Register(ctx, api.WorkerInfo{}, live)
	require.NoError(t, err)
	return ctx, core, <-accepted
}

func TestEverySchedulerMethodHasAHandler(t *testing.T) {
	var names []string
	for method := range reflect.TypeFor[Scheduler]().Methods() {
		names = append(names, method.Name)
	}
	assert.ElementsMatch(t, names, slices.Collect(maps.Keys(schedulerHandlers(fakeCore{}, nil))))
}

const floodFrameSize = 3 << 10

// floodingViewer is a terminal that always has more output.
type floodingViewer struct {
	produced atomic.Int64 // bytes
	closed   chan struct{}
}

func (v *floodingViewer) Next(context.Context) (api.Frame, error) {
	v.produced.Add(floodFrameSize)
	return api.Output{Data: make([]byte, floodFrameSize)}, nil
}

func (v *floodingViewer) Close() { close(v.closed) }

func TestAFloodHasOnlyAWindowInFlightAndDelaysNoOtherCall(t *testing.T) {
	flood := &floodingViewer{closed: make(chan struct{})}
	ctx, core, worker := connect(t, &Live{
		Watch: func(context.Context, string) (api.Viewer, error) { return flood, nil },
		Input: func(context.Context, string, string, api.Input) (bool, error) { return true, api.ErrNonceReused },
	})
	viewer, err := worker.Live().Watch(ctx, "flooding")
	require.NoError(t, err)

	const frames = 200
	for range frames {
		_, err := viewer.Next(ctx)
		require.NoError(t, err)
		require.NoError(t, core.Heartbeat(ctx, api.WorkerRef{}, api.WorkerInfo{}))
	}
	repeat, err := worker.Live().Input(ctx, "other", "nonce", api.Input{})
	assert.True(t, repeat)
	assert.Equal(t, api.ErrNonceReused, err)

	viewer.Close()
	<-flood.closed
	assert.LessOrEqual(t, flood.produced.Load(), int64((frames+1)*floodFrameSize+maxWindow*chunkSize))
}

func TestAFileArrivesWholeOrWithAnError(t *testing.T) {
	text := strings.Repeat("0123456789\xff", 100_000)
	read := func(t *testing.T, file io.Reader, afterOpen func(*WorkerConn)) (string, error) {
		t.Helper()
		ctx, _, worker := connect(t, &Live{
			ReadFile: func(context.Context, string, string) (io.ReadCloser, error) { return io.NopCloser(file), nil },
		})
		content, err := worker.Live().ReadFile(ctx, "id", "path")
		require.NoError(t, err)
		defer content.Close()
		afterOpen(worker)
		got, err := io.ReadAll(content)
		return string(got), err
	}

	got, err := read(t, strings.NewReader(text), func(*WorkerConn) {})
	require.NoError(t, err)
	assert.Equal(t, text, got)
	_, err = read(t, io.MultiReader(strings.NewReader(text), iotest.ErrReader(errors.New("bad disk"))), func(*WorkerConn) {})
	assert.EqualError(t, err, "bad disk")
	_, err = read(t, strings.NewReader(text), func(worker *WorkerConn) { worker.Close() })
	assert.Equal(t, errWorkerLost, err)
}
