package worker

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/worker/control"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/feature/featuretest"
	"github.com/andon/andon/internal/worker/job"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

// acceptingCore accepts every report.
type acceptingCore struct{ workerrpc.Scheduler }

func (acceptingCore) Report(context.Context, api.WorkerRef, api.Report) error { return nil }

// oneJobRuntime is a fake runtime whose one job runs until it is stopped.
type oneJobRuntime struct {
	runtime.Runtime
	stopped chan struct{}
}

func (oneJobRuntime) Start(context.Context, string, runtime.Spec) error { return nil }
func (oneJobRuntime) Destroy(context.Context, string) error             { return nil }

func (r oneJobRuntime) Stop(context.Context, string) error {
	close(r.stopped)
	return nil
}

func (r oneJobRuntime) Wait(context.Context, string, func(runtime.State)) (runtime.State, error) {
	<-r.stopped
	return runtime.State{End: &api.SessionEnded{Reason: api.Exited}}, nil
}

// otherFeatures stands in for the features that a job calls when it ends.
type otherFeatures struct{}

func (otherFeatures) Count(context.Context, *session.Session, api.RunRef) {}
func (otherFeatures) ScheduleScan(context.Context, *session.Session)      {}
func (otherFeatures) SaveSoon(*session.Session)                           {}

func TestAStopWaitsForAJobThatTheWorkerHasYetToFindAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, err := newWorker(acceptingCore{}, Options{
			Host:     runtime.Host{DataDir: t.TempDir(), Config: func() (config.Config, error) { return config.Config{}, nil }},
			Runtimes: map[string]runtime.Runtime{"fake": oneJobRuntime{stopped: make(chan struct{})}},
			Features: func(deps feature.Deps) []feature.Feature {
				featuretest.OpenSession(t, deps, session.Record{Runtime: "fake", Dir: t.TempDir()})
				jobs := job.New(deps, otherFeatures{}, otherFeatures{}, otherFeatures{})
				return []feature.Feature{jobs, control.New(deps, jobs)}
			},
		})
		require.NoError(t, err)
		w.lifetime.Begin(t.Context())
		run := api.RunRef{SessionID: "s"}
		jobTask := api.Task{TaskRef: api.TaskRef{ID: 1}, RunRef: run, Work: api.Work{Job: &api.JobWork{JobStarted: api.JobStarted{ID: "j"}}}}
		stopTask := api.Task{TaskRef: api.TaskRef{ID: 2}, RunRef: run, Work: api.Work{Stop: &struct{}{}}}
		w.receive(jobTask)
		w.receive(stopTask)
		go w.perform(t.Context(), stopTask)
		synctest.Wait()

		w.perform(t.Context(), jobTask) // If the stop has gone ahead, the job never ends, and synctest reports a deadlock.

		var result api.JobFinished
		require.NoError(t, w.sessions.Lookup("s").LoadJSON("jobs/j.json", &result))
		assert.Equal(t, api.JobExited, result.State)
	})
}
