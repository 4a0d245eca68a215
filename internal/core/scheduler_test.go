package core

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/workerrpc"
)

func TestOneOfTwentyPollingWorkersGetsEachTask(t *testing.T) {
	const workers = 20
	f := newFixture(t)
	var polling sync.WaitGroup
	defer polling.Wait()
	ctx, cancel := context.WithCancel(f.ctx)
	defer cancel()
	leased := make(chan api.Task, workers)
	for i := range workers {
		w := f.register(fmt.Sprint(i))
		polling.Go(func() {
			task, err := f.Scheduler.Poll(ctx, w.Worker)
			assert.NoError(t, err)
			leased <- task
		})
	}
	// If a task went out twice, it would arrive here in place of the next one.
	for range workers {
		id := f.create(api.NewSession{})
		require.Equal(t, id, (<-leased).SessionID)
	}
}

func TestATaskWaitsForAWorkerThatCanDoIt(t *testing.T) {
	f := newFixture(t)
	plain, capable := f.register("plain"), f.register("capable", "docker")
	id := f.create(api.NewSession{Runtime: "docker"})

	plain.assertNoTask()
	assert.Equal(t, id, capable.takeTask().SessionID)
	_, err := f.CreateSession(f.ctx, operator, api.NewSession{Runtime: "microvm"})
	f.assertCode("unknown_runtime", err)
	assert.Len(t, f.events("session.created"), 2)
}

func TestASessionsTasksGoOutOneAtATimeAndInOrder(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	f.send(id, "hello")
	_, err := f.Cancel(f.ctx, operator, id)
	require.NoError(t, err)

	first := w.takeTask()
	assert.Equal(t, "hello", first.Instruct.Deliver.Text)
	w.assertNoTask()
	require.NoError(t, w.deliver(first))
	assert.True(t, w.takeTask().Instruct.Cancel)
}

func TestHeartbeatsKeepALease(t *testing.T) {
	f := newFixture(t)
	w, other := f.register("w"), f.register("other")
	f.create(api.NewSession{})
	task := w.takeTask()
	f.passLease(w, other)
	f.passLease(w, other)

	other.assertNoTask()
	assert.NoError(t, w.launch(task))
}

func TestSilenceLosesALeaseAndTheLateReportIsRefused(t *testing.T) {
	f := newFixture(t)
	slow, other := f.register("slow"), f.register("other")
	id := f.create(api.NewSession{})
	lost := slow.takeTask()
	f.passLease(other)

	retried := other.takeTask()
	assert.Equal(t, api.TaskRef{ID: lost.ID, Epoch: lost.Epoch + 1}, retried.TaskRef)
	require.NoError(t, slow.heartbeat())
	f.assertCode(api.CodeStale, slow.launch(lost))
	assert.Equal(t, api.Queued, f.status(id))
	require.NoError(t, other.launch(retried))
	assert.Equal(t, "other", f.snapshot(id).Session.Worker)
}

func TestAnOldLeaseIsRefusedEvenFromTheTasksPresentHolder(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	f.create(api.NewSession{})
	lost := w.takeTask()
	f.passLease()
	_, err := f.Scheduler.Poll(f.ctx, w.Worker)
	f.assertCode("worker_offline", err)
	require.NoError(t, w.heartbeat())
	retried := w.takeTask()

	f.assertCode(api.CodeStale, w.launch(lost))
	assert.NoError(t, w.launch(retried))
}

func TestRegisteringAgainShutsOutTheEarlierProcess(t *testing.T) {
	f := newFixture(t)
	old := f.register("w")
	running, starting := old.startSession(), f.create(api.NewSession{})
	held := old.takeTask()
	current := f.register("w")

	assert.Equal(t, []api.LiveRun{{RunRef: api.RunRef{SessionID: running, Run: 1}}}, current.Runs)
	_, err := f.Scheduler.Poll(f.ctx, old.Worker)
	f.assertCode(api.CodeStale, err)
	f.assertCode(api.CodeStale, old.heartbeat())
	f.assertCode(api.CodeStale, old.launch(held))
	f.assertCode(api.CodeStale, old.report(running, api.SessionEnded{Reason: api.Lost}))
	assert.Equal(t, api.Idle, f.status(running))
	assert.Equal(t, starting, current.takeTask().SessionID)
}

func TestAClaimedSessionIsNeverGivenToAnotherWorker(t *testing.T) {
	f := newFixture(t)
	owner, other := f.register("owner"), f.register("other")
	running, starting := owner.startSession(), f.create(api.NewSession{})
	start := owner.takeTask()
	require.NoError(t, owner.progress(start, owner.claim()))
	f.passLease(other)
	stopping, err := f.Stop(f.ctx, operator, running)
	require.NoError(t, err)
	assert.Equal(t, api.Unreachable, stopping.Status)

	other.assertNoTask()
	f.assertCode(api.CodeStale, other.report(running, api.SessionEnded{Reason: api.Lost}))
	require.NoError(t, owner.heartbeat())
	require.NoError(t, owner.launch(start))
	assert.Equal(t, "owner", f.snapshot(starting).Session.Worker)
	assert.NotNil(t, owner.takeTask().Stop)
}

func TestASilentWorkersSessionIsUnreachableUntilItIsBack(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	f.passLease()

	assert.Equal(t, api.Unreachable, f.status(id))
	assert.False(t, f.Fleet.Workers(f.ctx).Workers[0].Online)
	f.assertCode("worker_unreachable", f.Relay.Input(f.ctx, "operator", "1", id, api.Input{Keys: "a"}))
	f.send(id, "for later")

	require.NoError(t, w.heartbeat())
	assert.Equal(t, api.Idle, f.status(id))
	assert.True(t, f.snapshot(id).Session.StatusGuessed)
	assert.True(t, f.Fleet.Workers(f.ctx).Workers[0].Online)
	assert.NoError(t, f.Relay.Input(f.ctx, "operator", "2", id, api.Input{Keys: "a"}))
	assert.Equal(t, "for later", w.takeTask().Instruct.Deliver.Text)
}

func TestAStrayReportDoesNotMakeASilentWorkersSessionLookAlive(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	f.passLease()

	f.assertCode("worker_offline", w.report(id, api.StatusChanged{Status: api.Working}))
	assert.Equal(t, api.Unreachable, f.status(id))
}

func TestAWorkerThatWasCutOffFinishesTheTaskThatItHeld(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	f.send(id, "hello")
	held := w.takeTask()
	f.passLease()
	require.NoError(t, w.heartbeat())

	w.assertNoTask()
	require.NoError(t, w.deliver(held))
	assert.Equal(t, []api.MessageState{api.MessageDelivered}, f.messageStates(id))
}

func TestAMessageThatAKilledWorkerHeldIsSentAgainUnderTheSameID(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	f.send(id, "hello")
	lost := w.takeTask()
	f.restart()
	w = f.register("w")

	again := w.takeTask()
	assert.Equal(t, lost.ID, again.ID, "the holder recognizes a repeat by this id")
	require.NoError(t, w.deliver(again))
	w.assertNoTask()
	assert.Equal(t, []api.MessageState{api.MessageDelivered}, f.messageStates(id))
}

func TestATaskWhoseAnswerWasLostIsHandedOutAgain(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	f.create(api.NewSession{})
	lost, err := f.Scheduler.Poll(f.ctx, w.Worker)
	require.NoError(t, err)

	assert.Equal(t, lost, w.takeTask())
}

func TestAReportThatIsSentAgainIsAcceptedAndAddsNothing(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := f.create(api.NewSession{})
	start := w.takeTask()
	warning := api.Report{ID: "1", RunRef: start.RunRef, Events: []api.Payload{api.AgentWarned{Text: "careful"}}}
	for range 2 {
		require.NoError(t, w.launch(start))
		require.NoError(t, f.Scheduler.Report(f.ctx, w.Worker, warning))
		f.restart()
	}

	assert.Len(t, f.events("session.launched"), 1)
	assert.Len(t, f.events(api.AgentWarned{}.EventType()), 1)
	assert.Equal(t, api.Idle, f.status(id))
}

func TestASilentWorkersLandingKeepsNoOtherWorkerWaiting(t *testing.T) {
	f := newFixture(t)
	first, second := f.register("first"), f.register("second")
	for _, w := range []*fakeWorker{first, second} {
		id := f.create(api.NewSession{Repo: "https://example.com/shop.git"})
		start := w.takeTask()
		require.NoError(t, w.progress(start, w.claim(), api.WorktreeCreated{Repo: start.Start.Repo, Worktree: api.Worktree{Base: "main"}}))
		require.NoError(t, w.launch(start))
		_, err := f.Land(f.ctx, operator, id, api.NewLanding{})
		require.NoError(t, err)
		require.NoError(t, w.finish(w.takeTask()))
	}
	require.NotNil(t, first.takeTask().Land)
	second.assertNoTask()

	f.passLease(second)
	assert.NotNil(t, second.takeTask().Land)
}

func TestEachSpanOfAJournalIsAcceptedOnce(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	run := api.RunRef{SessionID: w.startSession(), Run: 1}
	sendSpan := func(from, to int64) error {
		return f.Scheduler.Report(f.ctx, w.Worker, api.Report{RunRef: run, Journal: &api.Span{From: from, To: to}, Events: []api.Payload{api.TurnStarted{}}})
	}
	require.NoError(t, sendSpan(0, 10))
	require.NoError(t, sendSpan(0, 10))
	f.assertCode("journal_gap", sendSpan(20, 30))
	f.restart()
	w = f.register("w")

	assert.Equal(t, []api.LiveRun{{RunRef: run, Journal: 10}}, w.Runs)
	require.NoError(t, sendSpan(10, 20))
	assert.Len(t, f.events("turn.started"), 2)
}

func TestAJobBlocksNoOtherTask(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	_, err := f.StartJob(f.ctx, operator, id, api.NewJob{Command: api.Command{"make"}})
	require.NoError(t, err)
	f.send(id, "hello")

	assert.NotNil(t, w.takeTask().Job)
	assert.NotNil(t, w.takeTask().Instruct)
}

func TestAMessageThatNoWorkerHasTakenSurvivesARestart(t *testing.T) {
	f := newFixture(t)
	id := f.register("w").startSession()
	f.send(id, "hello")
	f.restart()
	f.passLease()
	assert.Equal(t, api.Unreachable, f.status(id))

	w := f.register("w")
	require.NoError(t, w.deliver(w.takeTask()))
	assert.Equal(t, []api.MessageState{api.MessageDelivered}, f.messageStates(id))
}

func TestASessionStoppedInTheQueueCanNotBeClaimed(t *testing.T) {
	f := newFixture(t)
	w, id := f.register("w"), f.create(api.NewSession{})
	task := w.takeTask()
	_, err := f.Stop(f.ctx, operator, id)
	require.NoError(t, err)
	_, err = f.Resume(f.ctx, operator, id)
	require.NoError(t, err)

	f.assertCode(api.CodeStale, w.progress(task, w.claim()))
	require.NoError(t, w.finish(task))
	assert.Equal(t, api.RunRef{SessionID: id, Run: 2}, w.takeTask().RunRef)
}

// repeatingWorker is a fake worker that says that it has typed every input before.
type repeatingWorker struct{}

func (repeatingWorker) Input(context.Context, string, string, api.Input) (bool, error) {
	return true, nil
}

func TestAnInputThatAnEarlierCoreDidNotAuditIsAuditedOnceByItsRepeats(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.startSession()
	require.NoError(t, f.Relay.Input(f.ctx, "operator", "audited", id, api.Input{Keys: "a"}))
	f.restart()
	_, err := f.Scheduler.Register(f.ctx, w.info, &workerrpc.Live{Input: repeatingWorker{}.Input})
	require.NoError(t, err)

	for _, nonce := range []string{"audited", "owed", "owed"} {
		require.NoError(t, f.Relay.Input(f.ctx, "operator", nonce, id, api.Input{Keys: "a"}))
	}
	assert.Len(t, f.events("input.sent"), 2)
}
