package core

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/fleet"
	"github.com/andon/andon/internal/workerrpc"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var operator = auth.Caller{Actor: "operator"}

// fixture is a real core that never sweeps by itself. Time passes for it only in passLease.
type fixture struct {
	*Core
	t   *testing.T
	ctx context.Context
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	c, err := Open(ctx, Options{DataDir: t.TempDir(), DefaultRepo: "/repo"})
	require.NoError(t, err)
	f := &fixture{c, t, ctx}
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	return f
}

func (f *fixture) restart() {
	require.NoError(f.t, f.Close())
	c, err := Open(f.ctx, f.options)
	require.NoError(f.t, err)
	f.Core = c
}

func (f *fixture) create(request api.NewSession) string {
	s, err := f.CreateSession(f.ctx, operator, request)
	require.NoError(f.t, err)
	return s.ID
}

func (f *fixture) send(id, text string) {
	_, err := f.SendMessage(f.ctx, operator, id, api.NewMessage{Text: text})
	require.NoError(f.t, err)
}

func (f *fixture) snapshot(id string) api.Snapshot {
	snapshot, err := f.Query.Snapshot(f.ctx, id)
	require.NoError(f.t, err)
	return snapshot
}

func (f *fixture) status(id string) api.Status { return f.snapshot(id).Session.Status }

func (f *fixture) messageStates(id string) (states []api.MessageState) {
	for _, message := range f.snapshot(id).Messages {
		states = append(states, message.State)
	}
	return states
}

func (f *fixture) events(types ...string) []api.Event {
	page, err := f.Query.Events(f.ctx, api.EventQuery{Types: types})
	require.NoError(f.t, err)
	return page.Events
}

// passLease lets a whole lease pass, during which only the given workers send heartbeats.
func (f *fixture) passLease(alive ...*fakeWorker) {
	for range fleet.SweepsPerLease + 1 {
		for _, w := range alive {
			require.NoError(f.t, w.heartbeat())
		}
		require.NoError(f.t, f.Fleet.Sweep(f.ctx))
	}
}

func (f *fixture) assertCode(code string, err error) {
	f.t.Helper()
	assert.True(f.t, api.HasCode(err, code), "want %s, got %v", code, err)
}

// fakeWorker stands in for one process of a worker. It runs nothing.
type fakeWorker struct {
	api.Registration
	f     *fixture
	info  api.WorkerInfo
	held  []api.TaskRef
	typed atomic.Int32
}

func (w *fakeWorker) Input(_ context.Context, _, _ string, input api.Input) (bool, error) {
	w.typed.Add(1)
	if input.Mode == api.InputSignal {
		return false, api.Unsupported("no signals")
	}
	return false, nil
}

func (*fakeWorker) Diff(context.Context, string, api.DiffQuery) (api.Diff, error) {
	return api.Diff{}, api.Unsupported("the fake worker has no files")
}

func (w *fakeWorker) live() *workerrpc.Live {
	return &workerrpc.Live{Input: w.Input, Diff: w.Diff, WriteFile: w.WriteFile, Repo: w.Repo}
}

// register registers a built-in worker that offers the default runtime, and any others that are named.
func (f *fixture) register(id string, runtimes ...string) *fakeWorker {
	w := &fakeWorker{f: f, info: api.WorkerInfo{ID: id, BuiltIn: true}}
	for _, runtime := range append(runtimes, api.DefaultRuntime) {
		w.info.Capabilities = append(w.info.Capabilities, api.RuntimeCapability(runtime))
	}
	var err error
	w.Registration, err = f.Scheduler.Register(f.ctx, w.info, w.live())
	require.NoError(f.t, err)
	return w
}

func (w *fakeWorker) heartbeat() error { return w.f.Scheduler.Heartbeat(w.f.ctx, w.Worker, w.info) }

func (w *fakeWorker) takeTask() api.Task {
	w.f.t.Helper()
	task, err := w.f.Scheduler.Poll(w.f.ctx, w.Worker, w.held...)
	require.NoError(w.f.t, err)
	w.held = append(w.held, task.TaskRef)
	return task
}

// assertNoTask checks that no task is waiting for the worker. It needs no timeout: tasks
// go out oldest first, so the next one must be the one that it queues itself.
func (w *fakeWorker) assertNoTask() {
	w.f.t.Helper()
	newest := w.f.create(api.NewSession{})
	task := w.takeTask()
	require.Equal(w.f.t, newest, task.SessionID)
	require.NoError(w.f.t, w.finish(task, api.SessionEnded{Reason: api.Failed}))
}

func (w *fakeWorker) progress(task api.Task, events ...api.Payload) error {
	return w.f.Scheduler.Report(w.f.ctx, w.Worker, api.Report{RunRef: task.RunRef, Task: &task.TaskRef, Events: events})
}

func (w *fakeWorker) finish(task api.Task, events ...api.Payload) error {
	return w.f.Scheduler.Report(w.f.ctx, w.Worker, api.Report{RunRef: task.RunRef, Task: &task.TaskRef, Events: events, Done: true})
}

// report sends a report on a session's first run, without a lease.
func (w *fakeWorker) report(id string, events ...api.Payload) error {
	return w.f.Scheduler.Report(w.f.ctx, w.Worker, api.Report{RunRef: api.RunRef{SessionID: id, Run: 1}, Events: events})
}

func (w *fakeWorker) claim() api.Payload { return api.SessionAssigned{Worker: w.info.ID} }

func (w *fakeWorker) launch(task api.Task) error {
	return w.finish(task, w.claim(), api.SessionLaunched{Capabilities: []api.Capability{api.CanInput}},
		api.StatusChanged{Status: api.Idle, Guessed: true})
}

// startSession creates a session that is idle on this worker, and returns its id.
func (w *fakeWorker) startSession() string {
	id := w.f.create(api.NewSession{})
	require.NoError(w.f.t, w.launch(w.takeTask()))
	return id
}

func (w *fakeWorker) deliver(task api.Task) error {
	return w.finish(task, api.MessageSettled{ID: task.Instruct.Deliver.MessageID, State: api.MessageDelivered})
}
