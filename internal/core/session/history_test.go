package session

import (
	"flag"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/andon/andon/api"
)

// history is a model of the core around one session: its log and its queue.
type history struct {
	state    Session // as the rules returned it
	log      []api.Payload
	tasks    []api.Work
	reports  []api.Report // any may be sent again
	messages int
	asked    int
	handed   []int // the messages that were sent to a worker, as numbers that rise across runs

	tree        int // stands for the files
	checkpoints []api.Checkpoint
}

func (h *history) commit(change Change, refusal error) {
	if refusal != nil {
		return
	}
	for _, event := range change.Events {
		h.state, _ = h.state.Apply(api.Event{Payload: event})
		if event.EventType() == "checkpoint.created" {
			h.checkpoints = append(h.checkpoints, api.Checkpoint{CheckpointCreated: event.(api.CheckpointCreated), Conversation: h.state.Timeline.Conversation})
		}
	}
	h.state = change.next
	h.log = append(h.log, change.Events...)
	h.tasks = append(h.tasks, change.Tasks...)
	for _, work := range change.Tasks {
		if delivers(work) {
			number, _ := strconv.Atoi(work.Instruct.Deliver.MessageID)
			h.handed = append(h.handed, h.state.Run*1_000_000+number)
		}
	}
}

func (h *history) report(events ...api.Payload) {
	report := api.Report{RunRef: h.state.RunRef(), Events: events}
	h.reports = append(h.reports, report)
	h.commit(h.state.Observe(worker, report, nil))
}

func (h *history) nextTask(t *rapid.T) api.Work {
	if len(h.tasks) == 0 {
		t.Skip("no task")
	}
	work := h.tasks[0]
	h.tasks = h.tasks[1:]
	return work
}

func (h *history) send(*rapid.T) {
	h.messages++
	h.commit(h.state.Send(strconv.Itoa(h.messages), api.NewMessage{Text: "hi"}))
}

func (h *history) doTask(t *rapid.T) {
	switch work := h.nextTask(t); {
	case work.Start != nil:
		h.reportOnce(h.saved(api.AtStart))
		h.report(assigned, api.WorktreeCreated{Worktree: api.Worktree{Base: "main"}}, api.SessionLaunched{Capabilities: []api.Capability{api.CanInput, api.CanDiff, api.CanHistory}}, idle)
	case work.Land != nil:
		h.report(api.LandStarted{ID: work.Land.ID})
		h.report(rapid.SampledFrom([]api.Payload{
			api.LandSucceeded{ID: work.Land.ID}, api.LandFailed{ID: work.Land.ID, Reason: api.LandConflict}, api.PullRequestOpened{ID: work.Land.ID},
		}).Draw(t, "landing"))
	case work.Pin != nil:
		h.report(api.RacePinned{Commit: "c"})
	case work.Check != nil:
		h.report(api.CheckFinished{ID: work.Check.ID, Passed: new(true)})
	case work.Rewind != nil:
		h.doRewind(t, *work.Rewind)
	case delivers(work):
		h.report(api.MessageSettled{ID: work.Instruct.Deliver.MessageID, State: api.MessageDelivered})
	case work.Stop != nil:
		h.report(exited)
	}
}

func (h *history) ask(t *rapid.T) {
	h.asked++
	kind := rapid.SampledFrom([]api.EscalationKind{api.Approval, api.Question, api.Alert}).Draw(t, "kind")
	h.journal(api.EscalationOpened{Request: api.Request{ID: strconv.Itoa(h.asked), Kind: kind}})
}

func (h *history) respond(t *rapid.T) {
	if len(h.state.Waiting) == 0 {
		t.Skip("nothing waits")
	}
	waiting := rapid.SampledFrom(h.state.Waiting).Draw(t, "escalation")
	escalation := api.Escalation{Request: api.Request{ID: waiting.ID, Kind: waiting.Kind}, State: api.EscalationOpen}
	h.commit(h.state.Respond(escalation, api.Response{Answer: api.Answer{Decision: api.Deny}}, ""))
}

func (h *history) endTurn(t *rapid.T) {
	ended := api.TurnFinished{Outcome: rapid.SampledFrom([]api.Outcome{api.OutcomeCompleted, api.OutcomeFailed}).Draw(t, "outcome")}
	ended.Mark = strconv.Itoa(h.state.Turns)
	ended.Unsaved = rapid.Bool().Draw(t, "unsaved")
	switch {
	case !h.state.InTurn:
	case ended.Unsaved:
		h.journal(ended)
	default:
		h.journal(ended, h.saved(api.AfterTurn))
	}
}

// journal reports events from the holder's journal. The core accepts those only once, so they are never resent.
func (h *history) journal(events ...api.Payload) {
	if h.state.Status.Running() {
		h.reportOnce(events...)
	}
}

func (h *history) reportOnce(events ...api.Payload) {
	h.commit(h.state.Observe(worker, api.Report{RunRef: h.state.RunRef(), Events: events}, nil))
}

func (h *history) resend(t *rapid.T) {
	if len(h.reports) == 0 {
		t.Skip("no report")
	}
	h.commit(h.state.Observe(worker, rapid.SampledFrom(h.reports).Draw(t, "report"), nil))
}

func (h *history) check(t *rapid.T) {
	var replayed Session
	dispatches, settlements, failed := map[string]int{}, map[string]int{}, map[string]bool{}
	allDispatches := 0
	for _, payload := range h.log {
		replayed, _ = replayed.Apply(api.Event{Payload: payload})
		switch e := payload.(type) {
		case api.WorkFinished:
			require.Empty(t, replayed.Outbox, "work is finished while a message waits")
			require.Empty(t, replayed.Waiting, "work is finished while a human is needed")
			require.NotEqual(t, api.OutcomeFailed, e.Outcome)
		case api.MessageCreated:
			require.True(t, settlements[e.ID] == 0 || failed[e.ID], "message %s was queued again, though it may have arrived", e.ID)
			dispatches[e.ID], settlements[e.ID] = 0, 0
		case api.MessageDispatched:
			allDispatches++
			dispatches[e.ID]++
			require.Equal(t, 1, dispatches[e.ID]+settlements[e.ID], "message %s was dispatched again, or after its end", e.ID)
		case api.MessageSettled:
			settlements[e.ID]++
			failed[e.ID] = e.State == api.MessageFailed
			require.Equal(t, 1, settlements[e.ID], "message %s was settled again", e.ID)
		}
	}
	require.Equal(t, replayed, h.state)
	h.checkTimeline(t)
	require.Equal(t, h.state.Landing.UnderWay(), slices.ContainsFunc(h.tasks, func(w api.Work) bool { return w.Land != nil }))
	require.False(t, h.state.Landing.UnderWay() && h.state.Rewinding, "a landing and a rewind at once")
	require.IsIncreasing(t, h.handed, "each message is handed over once, in order")
	require.Len(t, h.handed, allDispatches)

	delivering := slices.ContainsFunc(h.tasks, delivers)
	if h.state.Status == api.Ended || h.state.Status.Running() && !h.state.Stopping && !h.state.Rewinding {
		require.True(t, delivering || len(h.state.Outbox) == 0, "messages %v are stuck", h.state.Outbox)
	}
}

func TestAnyHistoryReplaysToItsStateAndHandsEachMessageOverAtMostOnce(t *testing.T) {
	// The same histories each time, unless -rapid.seed asks for others.
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		h := &history{messages: 1}
		h.commit(Create(api.NewSession{Prompt: "hi"}, CreateOptions{PromptID: "1", Race: rapid.SampledFrom([]string{"", "r"}).Draw(t, "race")}))
		t.Repeat(map[string]func(*rapid.T){
			"":            h.check,
			"send":        h.send,
			"do task":     h.doTask,
			"do another":  h.doTask,
			"ask":         h.ask,
			"respond":     h.respond,
			"start turn":  func(*rapid.T) { h.journal(api.TurnStarted{}) },
			"end turn":    h.endTurn,
			"edit":        func(*rapid.T) { h.tree = len(h.log) },
			"go quiet":    func(*rapid.T) { h.journal(h.saved(api.WhenQuiet)) },
			"rewind":      h.rewind,
			"land":        func(*rapid.T) { h.commit(h.state.Land(strconv.Itoa(len(h.log)), api.NewLanding{})) },
			"configure":   func(*rapid.T) { h.commit(h.state.Configure(api.Settings{Approvals: api.AutoApprove})) },
			"resend":      h.resend,
			"cancel":      func(*rapid.T) { h.commit(h.state.Cancel()) },
			"stop":        func(*rapid.T) { h.commit(h.state.Stop()) },
			"resume":      func(*rapid.T) { h.commit(h.state.Resume()) },
			"exit":        func(*rapid.T) { h.report(exited) },
			"worker lost": func(*rapid.T) { h.commit(h.state.WorkerLost(), nil) },
			"worker back": func(*rapid.T) { h.commit(h.state.WorkerBack(), nil) },
		})
	})
}
