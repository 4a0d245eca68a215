package worker

import (
	"context"
	"os"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

func TestAJobWhoseResultWasSavedBeforeAKillLeavesNoFolder(t *testing.T) {
	w := newTestWorker(t, nil)
	s, result := open(t, w), api.JobFinished{ID: "s-job", State: api.JobExited, ExitCode: new(3)}
	require.NoError(t, s.SaveJSON(jobFile(result.ID, ".json"), result))
	require.NoError(t, os.Mkdir(w.Host.SessionDir(result.ID), 0o700))

	task := api.Task{Work: api.Work{Job: &api.JobWork{JobStarted: api.JobStarted{ID: result.ID}}}}
	assert.Equal(t, result, w.runJob(t.Context(), s, task))
	assert.NoDirExists(t, w.Host.SessionDir(result.ID))
}

// stoppable is a stand-in for a runtime, whose one job ends when it is stopped.
type stoppable struct {
	runtime.Runtime
	done chan struct{}
}

func (r stoppable) Stop(context.Context, string) error {
	close(r.done)
	return nil
}

func TestAStopWaitsForAJobThatTheWorkerHasYetToFindAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, run := newTestWorker(t, &recordingCore{}), api.RunRef{SessionID: "s"}
		s := open(t, w)
		stateOf(s).jobs = map[string]*job{}
		earlier := api.Task{TaskRef: api.TaskRef{ID: 1}, RunRef: run, Work: api.Work{Job: &api.JobWork{}}}
		w.dueJobs.expect(earlier)
		go w.perform(t.Context(), api.Task{TaskRef: api.TaskRef{ID: 2}, RunRef: run, Work: api.Work{Stop: &struct{}{}}})
		synctest.Wait()

		done := make(chan struct{})
		stateOf(s).jobs["j"] = &job{id: "j", runtime: stoppable{done: done}, done: done}
		w.dueJobs.arrive(earlier)
		<-done // If the stop has gone ahead, synctest reports a deadlock.
	})
}
