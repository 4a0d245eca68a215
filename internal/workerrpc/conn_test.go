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

// standInCore accepts whatever it is told.
type standInCore struct{ api.Scheduler }

func (standInCore) Register(context.Context, api.WorkerInfo, api.Live) (api.Registration, error) {
	return api.Registration{}, nil
}
func (standInCore) Heartbeat(context.Context, api.WorkerRef, api.WorkerInfo) error { return nil }

// standInWorker has a terminal that floods, and one file.
type standInWorker struct {
	api.Live
	file    io.Reader
	flooded atomic.Int64
	closed  chan struct{}
}

const floodFrame = 3 << 10

func (w *standInWorker) Watch(context.Context, string) (api.Viewer, error) { return w, nil }
func (w *standInWorker) Close()                                            { close(w.closed) }

func (w *standInWorker) Next(context.Context) (api.Frame, error) {
	w.flooded.Add(floodFrame)
	return api.Output{Data: make([]byte, floodFrame)}, nil
}

func (w *standInWorker) Input(context.Context, string, string, api.Input) (bool, error) {
	return true, api.ErrNonceReused
}

func (w *standInWorker) ReadFile(context.Context, string, string) (io.ReadCloser, error) {
	return io.NopCloser(w.file), nil
}

// connect gives each end of a real connection as the other sees it.
func connect(t *testing.T, live *standInWorker) (context.Context, *Core, *Worker) {
	t.Helper()
	live.closed = make(chan struct{})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	accepted := make(chan *Worker, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if worker, err := Accept(w, r); assert.NoError(t, err) {
			running.Go(func() { worker.Serve(ctx, standInCore{}) })
			select {
			case accepted <- worker:
			default:
			}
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

func TestEveryMethodOfBothInterfacesIsCarried(t *testing.T) {
	for kind, table := range map[reflect.Type]methods{
		reflect.TypeFor[api.Live]():      liveMethods(&standInWorker{}),
		reflect.TypeFor[api.Scheduler](): schedulerMethods(standInCore{}, nil),
	} {
		var names []string
		for method := range kind.Methods() {
			names = append(names, method.Name)
		}
		assert.ElementsMatch(t, names, slices.Collect(maps.Keys(table)))
	}
}

func TestAFloodHasOnlyAWindowInFlightAndHoldsUpNoOtherCall(t *testing.T) {
	live := &standInWorker{}
	ctx, core, worker := connect(t, live)
	viewer, err := worker.Watch(ctx, "flooding")
	require.NoError(t, err)

	const frames = 200
	for range frames {
		_, err := viewer.Next(ctx)
		require.NoError(t, err)
		require.NoError(t, core.Heartbeat(ctx, api.WorkerRef{}, api.WorkerInfo{}))
	}
	repeat, err := worker.Input(ctx, "other", "nonce", api.Input{})
	assert.True(t, repeat)
	assert.Equal(t, api.ErrNonceReused, err)

	viewer.Close()
	<-live.closed
	assert.LessOrEqual(t, live.flooded.Load(), int64((frames+1)*floodFrame+maxWindow*chunk))
}

func TestAFileArrivesWholeOrWithAnError(t *testing.T) {
	text := strings.Repeat("0123456789\xff", 100_000)
	read := func(t *testing.T, file io.Reader, meanwhile func(*Worker)) (string, error) {
		t.Helper()
		ctx, _, worker := connect(t, &standInWorker{file: file})
		content, err := worker.ReadFile(ctx, "id", "path")
		require.NoError(t, err)
		defer content.Close()
		meanwhile(worker)
		got, err := io.ReadAll(content)
		return string(got), err
	}

	got, err := read(t, strings.NewReader(text), func(*Worker) {})
	require.NoError(t, err)
	assert.Equal(t, text, got)
	_, err = read(t, io.MultiReader(strings.NewReader(text), iotest.ErrReader(errors.New("bad disk"))), func(*Worker) {})
	assert.EqualError(t, err, "bad disk")
	_, err = read(t, strings.NewReader(text), func(worker *Worker) { worker.Close() })
	assert.Equal(t, errWorkerLost, err)
}
