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
	// A task that went out twice would come up in place of the next.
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
	assert.Equal(t, id, capable.take().SessionID)
	_, err := f.CreateSession(f.ctx, operator, api.NewSession{Runtime: "microvm"})
	f.assertCode("unknown_runtime", err)
	assert.Len(t, f.events("session.created"), 2)
}

func TestASessionsTasksGoOutOneAtATimeAndInOrder(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.run()
	f.send(id, "hello")
	_, err := f.Cancel(f.ctx, operator, id)
	require.NoError(t, err)

	first := w.take()
	assert.Equal(t, "hello", first.Instruct.Deliver.Text)
	w.assertNoTask()
	require.NoError(t, w.deliver(first))
	assert.True(t, w.take().Instruct.Cancel)
}

func TestHeartbeatsKeepALease(t *testing.T) {
	f := newFixture(t)
	w, other := f.register("w"), f.register("other")
	f.create(api.NewSession{})
	task := w.take()
	f.outlast(w, other)
	f.outlast(w, other)

	other.assertNoTask()
	assert.NoError(t, w.launch(task))
}

func TestSilenceLosesALeaseAndTheLateReportIsRefused(t *testing.T) {
	f := newFixture(t)
	slow, other := f.register("slow"), f.register("other")
	id := f.create(api.NewSession{})
	lost := slow.take()
	f.outlast(other)

	retried := other.take()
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
	lost := w.take()
	f.outlast()
	_, err := f.Scheduler.Poll(f.ctx, w.Worker)
	f.assertCode("worker_offline", err)
	require.NoError(t, w.heartbeat())
	retried := w.take()

	f.assertCode(api.CodeStale, w.launch(lost))
	assert.NoError(t, w.launch(retried))
}

func TestRegisteringAgainFencesTheEarlierLife(t *testing.T) {
	f := newFixture(t)
	old := f.register("w")
	running, starting := old.run(), f.create(api.NewSession{})
	held := old.take()
	current := f.register("w")

	assert.Equal(t, []api.LiveRun{{RunRef: api.RunRef{SessionID: running, Run: 1}}}, current.Runs)
	_, err := f.Scheduler.Poll(f.ctx, old.Worker)
	f.assertCode(api.CodeStale, err)
	f.assertCode(api.CodeStale, old.heartbeat())
	f.assertCode(api.CodeStale, old.launch(held))
	f.assertCode(api.CodeStale, old.tell(running, api.SessionEnded{Reason: api.Lost}))
	assert.Equal(t, api.Idle, f.status(running))
	assert.Equal(t, starting, current.take().SessionID)
}

func TestAClaimedSessionIsNeverGivenToAnotherWorker(t *testing.T) {
	f := newFixture(t)
	owner, other := f.register("owner"), f.register("other")
	running, starting := owner.run(), f.create(api.NewSession{})
	start := owner.take()
	require.NoError(t, owner.progress(start, owner.claim()))
	f.outlast(other)
	stopping, err := f.Stop(f.ctx, operator, running)
	require.NoError(t, err)
	assert.Equal(t, api.Unreachable, stopping.Status)

	other.assertNoTask()
	f.assertCode(api.CodeStale, other.tell(running, api.SessionEnded{Reason: api.Lost}))
	require.NoError(t, owner.heartbeat())
	require.NoError(t, owner.launch(start))
	assert.Equal(t, "owner", f.snapshot(starting).Session.Worker)
	assert.NotNil(t, owner.take().Stop)
}

func TestASilentWorkersSessionIsUnreachableUntilItIsBack(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.run()
	f.outlast()

	assert.Equal(t, api.Unreachable, f.status(id))
	assert.False(t, f.Fleet.Workers(f.ctx).Workers[0].Online)
	f.assertCode("worker_unreachable", f.Relay.Input(f.ctx, "operator", "1", id, api.Input{Keys: "a"}))
	f.send(id, "for later")

	require.NoError(t, w.heartbeat())
	assert.Equal(t, api.Idle, f.status(id))
	assert.True(t, f.snapshot(id).Session.StatusGuessed)
	assert.True(t, f.Fleet.Workers(f.ctx).Workers[0].Online)
	assert.NoError(t, f.Relay.Input(f.ctx, "operator", "2", id, api.Input{Keys: "a"}))
	assert.Equal(t, "for later", w.take().Instruct.Deliver.Text)
}

func TestAStrayReportDoesNotMakeASilentWorkersSessionLookAlive(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.run()
	f.outlast()

	f.assertCode("worker_offline", w.tell(id, api.StatusChanged{Status: api.Working}))
	assert.Equal(t, api.Unreachable, f.status(id))
}

func TestAWorkerThatWasCutOffFinishesTheTaskThatItHeld(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.run()
	f.send(id, "hello")
	held := w.take()
	f.outlast()
	require.NoError(t, w.heartbeat())

	w.assertNoTask()
	require.NoError(t, w.deliver(held))
	assert.Equal(t, []api.MessageState{api.MessageDelivered}, f.messageStates(id))
}

func TestAMessageInAKilledWorkersHandsComesAgainUnderTheSameID(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.run()
	f.send(id, "hello")
	lost := w.take()
	f.restart()
	w = f.register("w")

	again := w.take()
	assert.Equal(t, lost.ID, again.ID, "by which the holder knows it for a repeat")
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

	assert.Equal(t, lost, w.take())
}

func TestAReportThatIsSentAgainIsAcceptedAndAddsNothing(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := f.create(api.NewSession{})
	start := w.take()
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
	for _, w := range []*standIn{first, second} {
		id := f.create(api.NewSession{Repo: "https://example.com/shop.git"})
		start := w.take()
		require.NoError(t, w.progress(start, w.claim(), api.WorktreeCreated{Repo: start.Start.Repo, Worktree: api.Worktree{Base: "main"}}))
		require.NoError(t, w.launch(start))
		_, err := f.Land(f.ctx, operator, id, api.NewLanding{})
		require.NoError(t, err)
		require.NoError(t, w.finish(w.take()))
	}
	require.NotNil(t, first.take().Land)
	second.assertNoTask()

	f.outlast(second)
	assert.NotNil(t, second.take().Land)
}

func TestEachStretchOfAJournalIsTakenOnce(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	run := api.RunRef{SessionID: w.run(), Run: 1}
	carry := func(from, to int64) error {
		return f.Scheduler.Report(f.ctx, w.Worker, api.Report{RunRef: run, Journal: &api.Span{From: from, To: to}, Events: []api.Payload{api.TurnStarted{}}})
	}
	require.NoError(t, carry(0, 10))
	require.NoError(t, carry(0, 10))
	f.assertCode("journal_gap", carry(20, 30))
	f.restart()
	w = f.register("w")

	assert.Equal(t, []api.LiveRun{{RunRef: run, Journal: 10}}, w.Runs)
	require.NoError(t, carry(10, 20))
	assert.Len(t, f.events("turn.started"), 2)
}

func TestAJobHoldsUpNoOtherTask(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.run()
	_, err := f.StartJob(f.ctx, operator, id, api.NewJob{Command: api.Command{"make"}})
	require.NoError(t, err)
	f.send(id, "hello")

	assert.NotNil(t, w.take().Job)
	assert.NotNil(t, w.take().Instruct)
}

func TestAMessageThatNoWorkerHasTakenSurvivesARestart(t *testing.T) {
	f := newFixture(t)
	id := f.register("w").run()
	f.send(id, "hello")
	f.restart()
	f.outlast()
	assert.Equal(t, api.Unreachable, f.status(id))

	w := f.register("w")
	require.NoError(t, w.deliver(w.take()))
	assert.Equal(t, []api.MessageState{api.MessageDelivered}, f.messageStates(id))
}

func TestASessionStoppedInTheQueueCanNotBeClaimed(t *testing.T) {
	f := newFixture(t)
	w, id := f.register("w"), f.create(api.NewSession{})
	task := w.take()
	_, err := f.Stop(f.ctx, operator, id)
	require.NoError(t, err)
	_, err = f.Resume(f.ctx, operator, id)
	require.NoError(t, err)

	f.assertCode(api.CodeStale, w.progress(task, w.claim()))
	require.NoError(t, w.finish(task))
	assert.Equal(t, api.RunRef{SessionID: id, Run: 2}, w.take().RunRef)
}

// repeatingWorker is a stand-in that has typed every input before.
type repeatingWorker struct{}

func (repeatingWorker) Input(context.Context, string, string, api.Input) (bool, error) {
	return true, nil
}

func TestAnInputThatAnEarlierCoreDidNotAuditIsAuditedOnceByItsRepeats(t *testing.T) {
	f := newFixture(t)
	w := f.register("w")
	id := w.run()
	require.NoError(t, f.Relay.Input(f.ctx, "operator", "audited", id, api.Input{Keys: "a"}))
	f.restart()
	_, err := f.Scheduler.Register(f.ctx, w.info, &workerrpc.Live{Input: repeatingWorker{}.Input})
	require.NoError(t, err)

	for _, nonce := range []string{"audited", "owed", "owed"} {
		require.NoError(t, f.Relay.Input(f.ctx, "operator", nonce, id, api.Input{Keys: "a"}))
	}
	assert.Len(t, f.events("input.sent"), 2)
}
