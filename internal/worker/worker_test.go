package worker

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

// recordingCore records the events that it receives.
type recordingCore struct {
	workerrpc.Scheduler
	events []api.Payload
}

func (c *recordingCore) Report(_ context.Context, _ api.WorkerRef, report api.Report) error {
	c.events = append(c.events, report.Events...)
	return nil
}

func newTestWorker(t *testing.T, core workerrpc.Scheduler) *Worker {
	t.Helper()
	return newWorker(core, Options{Host: runtime.Host{DataDir: t.TempDir()}})
}

func open(t *testing.T, w *Worker) *session.Session {
	t.Helper()
	s, err := w.sessions.Open("s")
	require.NoError(t, err)
	return s
}

// resizable is a stand-in for a runtime.
type resizable struct{ runtime.Runtime }

func (resizable) ResizeSession(context.Context, string, api.Size) error { return nil }

func TestEveryLiveCallHasAHandler(t *testing.T) {
	assert.NoError(t, new(Worker).liveCalls().Check())
}

func TestASessionThatTheWorkerHasYetToFindAgainIsNotTakenForEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, answer := newTestWorker(t, nil), make(chan error)
		s := open(t, w)
		w.attaching.Add(1)
		go func() { answer <- w.Resize(t.Context(), s.ID, api.Size{}) }()
		synctest.Wait()

		s.BeginRun(api.LiveRun{}, resizable{})
		w.attaching.Done()
		assert.NoError(t, <-answer)
	})
}
