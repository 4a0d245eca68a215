package core

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/auth"
	"github.com/andon/andon/internal/core/fleet"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/workerrpc"
)

// registerWith registers a worker with the given description. It also offers the default runtime.
func (f *fixture) registerWith(info api.WorkerInfo) *fakeWorker {
	info.Capabilities = append(info.Capabilities, api.RuntimeCapability(api.DefaultRuntime))
	w := &fakeWorker{f: f, info: info}
	var err error
	w.Registration, err = f.Scheduler.Register(f.ctx, info, w.live())
	require.NoError(f.t, err)
	return w
}

func (f *fixture) awaitReason(id, reason string) {
	f.t.Helper()
	last, err := store.Await(f.ctx, f.db, store.SessionTopic(id), func(v store.View) (string, bool, error) {
		s, err := v.Sessions().Get(id)
		return s.QueueReason, strings.Contains(s.QueueReason, reason), err
	})
	require.NoError(f.t, err, "waited for %q, and the reason is %q", reason, last)
}

func (f *fixture) setDraining(draining bool) {
	_, err := f.Fleet.Drain(f.ctx, operator, "w", api.Drain{Draining: draining})
	require.NoError(f.t, err)
}

func TestASessionWaitsWithItsReasonUntilAWorkerCanRunIt(t *testing.T) {
	f := newFixture(t)
	gpu := map[string]string{"gpu": "yes"}
	id := f.create(api.NewSession{Agent: "pi", Runtime: "docker", Labels: gpu})
	f.awaitReason(id, "no worker has registered")

	info := api.WorkerInfo{ID: "w", Name: "box"}
	f.registerWith(info)
	f.awaitReason(id, "the labels gpu=yes")
	info.Labels, info.Runtimes = gpu, []api.RuntimeInfo{{Name: "docker", Sandbox: true, Missing: "Docker is not running\nstart it"}}
	f.registerWith(info)
	f.awaitReason(id, "on box, Docker is not running")
	info.Capabilities, info.Runtimes = []string{api.RuntimeCapability("docker")}, []api.RuntimeInfo{{Name: "docker", Sandbox: true}}
	f.registerWith(info)
	f.awaitReason(id, `the agent "pi"`)
	info.Agents = []api.AgentInfo{{Name: "pi"}} // The agent is not installed, but the sandbox's image has it.
	f.setDraining(true)
	f.registerWith(info)
	f.awaitReason(id, "draining")
	f.passLease()
	f.awaitReason(id, "online")
	f.setDraining(false)

	w := f.registerWith(info)
	require.NoError(t, w.launch(w.takeTask()))
	assert.Empty(t, f.snapshot(id).Session.QueueReason)
}

func TestASessionGoesOnlyWhereItsAgentIsInstalled(t *testing.T) {
	f := newFixture(t)
	lacking := f.registerWith(api.WorkerInfo{ID: "lacking", Agents: []api.AgentInfo{{Name: "pi"}}})
	having := f.registerWith(api.WorkerInfo{ID: "having", Agents: []api.AgentInfo{{Name: "pi", Installed: true}}})
	id := f.create(api.NewSession{Agent: "pi"})

	lacking.assertNoTask()
	assert.Equal(t, id, having.takeTask().SessionID)
}

func TestACapacityHoldsThroughARestartAndForAResume(t *testing.T) {
	f := newFixture(t)
	info := api.WorkerInfo{ID: "w", Capacity: 1}
	first := f.registerWith(info).startSession()
	f.restart()
	w := f.registerWith(info)
	second := f.create(api.NewSession{})
	f.awaitReason(second, "full")

	require.NoError(t, w.report(first, api.SessionEnded{Reason: api.Exited}))
	_, err := f.Resume(f.ctx, operator, first)
	require.NoError(t, err)
	assert.Equal(t, second, w.takeTask().SessionID)
	f.awaitReason(first, "its worker, w, is full")
	assert.Equal(t, 1, f.Fleet.Workers(f.ctx).Workers[0].Sessions)

	_, err = f.Stop(f.ctx, operator, second)
	require.NoError(t, err)
	assert.Equal(t, api.RunRef{SessionID: first, Run: 2}, w.takeTask().RunRef)
}

func TestADrainedWorkerServesItsSessionsAndTakesNoOthers(t *testing.T) {
	f := newFixture(t)
	running := f.register("w").startSession()
	f.setDraining(true)
	f.restart()
	w := f.register("w")
	waiting := f.create(api.NewSession{})
	f.send(running, "hello")

	assert.Equal(t, running, w.takeTask().SessionID)
	f.awaitReason(waiting, "draining")
	f.setDraining(false)
	assert.Equal(t, waiting, w.takeTask().SessionID)
	assert.Len(t, f.events("worker.drained"), 2)
}

func TestOneMachineRefusesARuntimeThatItLacksWithTheCause(t *testing.T) {
	f := newFixture(t)
	f.registerWith(api.WorkerInfo{ID: "w", BuiltIn: true, Runtimes: []api.RuntimeInfo{{Name: "docker", Missing: "Docker is not running\nstart it"}}})

	_, err := f.CreateSession(f.ctx, operator, api.NewSession{Runtime: "docker"})
	assert.EqualError(t, err, "the docker runtime can't be used here: Docker is not running\nstart it")
	assert.Empty(t, f.events())
}

func TestAJobOfASessionThatNeverGotAWorkerFailsWithIt(t *testing.T) {
	f := newFixture(t)
	id := f.create(api.NewSession{})
	job, err := f.StartJob(f.ctx, operator, id, api.NewJob{Command: api.Command{"make"}})
	require.NoError(t, err)
	_, err = f.Stop(f.ctx, operator, id)
	require.NoError(t, err)

	job, err = f.Work.Job(f.ctx, id, job.ID, 0)
	require.NoError(t, err)
	assert.Equal(t, api.JobFailed, job.State)
}

// dial connects like a remote worker. The connection lasts until the core closes.
func (f *fixture) dial(ctx context.Context) workerrpc.Scheduler {
	connected := make(chan workerrpc.Scheduler)
	go f.Scheduler.Connect(ctx, new(fakeWorker).live(), func(ctx context.Context, core workerrpc.Scheduler) {
		connected <- core
		<-ctx.Done()
	})
	return <-connected
}

func remoteInfo(key, processID string) api.WorkerInfo {
	return api.WorkerInfo{
		Name: "Box 1", Capabilities: []string{api.RuntimeCapability(api.DefaultRuntime)},
		Proof: api.WorkerProof{Key: strings.Repeat(key, fleet.MinKeyLength), Life: processID},
	}
}

func TestAWorkersIDAndSessionsNeedItsKey(t *testing.T) {
	f := newFixture(t)
	owner, other := f.dial(f.ctx), f.dial(f.ctx)
	owned, err := owner.Register(f.ctx, remoteInfo("a", "1"), nil)
	require.NoError(t, err)
	id := f.create(api.NewSession{})
	task, err := owner.Poll(f.ctx, owned.Worker)
	require.NoError(t, err)

	claiming := remoteInfo("b", "1")
	claiming.ID = owned.Worker.ID
	f.assertCode(api.CodeStale, other.Heartbeat(f.ctx, owned.Worker, claiming))
	got, err := other.Register(f.ctx, claiming, nil)
	require.NoError(t, err)
	assert.NotEqual(t, owned.Worker.ID, got.Worker.ID)
	claim := api.Report{RunRef: task.RunRef, Events: []api.Payload{api.SessionAssigned{Worker: got.Worker.ID}}}
	f.assertCode(api.CodeStale, other.Report(f.ctx, got.Worker, claim))
	claim.Task = &task.TaskRef
	f.assertCode(api.CodeStale, other.Report(f.ctx, got.Worker, claim))
	f.assertCode("worker_offline", other.Report(f.ctx, owned.Worker, claim))
	assert.Equal(t, api.Queued, f.status(id))

	foreign := store.WithTenant(f.ctx, "other")
	_, err = f.dial(foreign).Register(foreign, remoteInfo("a", "2"), nil)
	f.assertCode("forbidden", err)
	assert.Empty(t, f.Fleet.Workers(foreign).Workers)
	for _, w := range f.Fleet.Workers(f.ctx).Workers {
		assert.Zero(t, w.Proof)
	}
}

func TestAWorkerKeepsItsIDAndARepeatedRegistrationKeepsItsEpoch(t *testing.T) {
	f := newFixture(t)
	register := func(processID string) api.WorkerRef {
		registration, err := f.dial(f.ctx).Register(f.ctx, remoteInfo("a", processID), nil)
		require.NoError(t, err)
		return registration.Worker
	}
	first := register("1")
	assert.Regexp(t, `^box-1-\w{5}$`, first.ID)
	assert.Equal(t, first, register("1"))
	f.restart()
	require.NoError(t, f.dial(f.ctx).Heartbeat(f.ctx, first, remoteInfo("a", "1")))
	assert.True(t, f.Fleet.Workers(f.ctx).Workers[0].Online)

	assert.Equal(t, api.WorkerRef{ID: first.ID, Epoch: first.Epoch + 1}, register("2"))
	f.assertCode(api.CodeStale, f.dial(f.ctx).Heartbeat(f.ctx, first, remoteInfo("a", "1")))
}

func TestASessionThatMustWaitHasItsReasonFromTheStart(t *testing.T) {
	f := newFixture(t)
	s, err := f.CreateSession(f.ctx, operator, api.NewSession{})
	require.NoError(t, err)
	assert.Equal(t, "no worker has registered", s.QueueReason)

	w := f.register("w")
	require.NoError(t, w.launch(w.takeTask()))
	w.startSession()
	assert.Len(t, f.events("session.waiting"), 1)
}

func TestOnlyASilentWorkerIsForgottenAndItsSessionsOnlyByForce(t *testing.T) {
	f := newFixture(t)
	w := f.register("gone")
	id := w.startSession()
	f.send(id, "never handed over")
	_, err := f.Fleet.Forget(f.ctx, operator, "gone", true)
	f.assertCode("worker_online", err)
	f.passLease()
	_, err = f.Fleet.Forget(f.ctx, operator, "gone", false)
	f.assertCode("worker_has_sessions", err)

	for range 2 {
		forgotten, err := f.Fleet.Forget(f.ctx, auth.Caller{Actor: "operator", IdempotencyKey: "once"}, "gone", true)
		require.NoError(t, err)
		assert.Equal(t, api.WorkerForgotten{Worker: "gone", Sessions: 1}, forgotten)
		assert.Empty(t, f.Fleet.Workers(f.ctx).Workers)
		f.assertCode(api.CodeStale, w.heartbeat())
		f.restart()
	}
	f.assertCode(api.CodeUnknownSession, f.Query.CheckSession(f.ctx, id))
	assert.Len(t, f.events("session.ended", "message.settled", "session.removed", "worker.forgotten"), 4)
	f.register("gone").assertNoTask()
}
