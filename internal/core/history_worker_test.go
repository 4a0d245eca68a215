package core

import (
	"context"
	"slices"
	"strconv"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

func (*fakeWorker) WriteFile(context.Context, string, string, []byte) error { return nil }

func (*fakeWorker) Repo(_ context.Context, folder string) (api.RepoInfo, error) {
	return api.RepoInfo{Root: folder}, nil
}

var agentCapabilities = []api.Capability{api.CanInput, api.CanDiff, api.CanChat, api.CanModel, api.CanBudget, api.CanHistory}

// registerWorker registers a new process of the worker, which gets the unfinished tasks again.
func (h *history) registerWorker() {
	h.worker = h.register("w")
	h.held = nil
	h.worker.info.Agents = []api.AgentInfo{{Name: "pi", Installed: true, Capabilities: agentCapabilities}}
	require.NoError(h.t, h.worker.heartbeat())
}

// doTaskStep starts or finishes one task, and reports whether there was any. It also does
// the placer's job, so that a seed always leads to the same history.
func (h *history) doTaskStep() bool {
	require.NoError(h.t, h.worker.heartbeat())
	for _, task := range read(h, func(v store.View) ([]store.UnplacedTask, error) { return v.Tasks().Unplaced(0) }) {
		require.NoError(h.t, h.db.Update(h.ctx, func(tx *store.Tx) error { return errorOf(tx.Tasks().Place(task.TaskID, h.worker.info.ID)) }))
	}
	var leases []api.TaskRef
	for _, task := range h.held {
		leases = append(leases, task.TaskRef)
	}
	next := read(h, func(v store.View) (api.Task, error) {
		task, _, err := v.Tasks().Next(h.worker.info.ID, leases)
		return task, err
	})
	switch {
	case next.ID != 0 && (len(h.held) == 0 || h.chance(2)):
		h.held = append(h.held, next)
		h.allowRefusal(h.worker.progress(next, h.progressEvents(next)...))
	case len(h.held) > 0:
		at := h.IntN(len(h.held))
		task, events := h.held[at], h.finalEvents(h.held[at])
		h.held = slices.Delete(h.held, at, at+1)
		for range oneOf(h, 1, 1, 2) { // The first answer may be lost.
			// A pin does not claim its session, so its lease is lost when the worker goes silent.
			if err := h.worker.finish(task, events...); task.Pin == nil || !api.HasCode(err, api.CodeStale) {
				require.NoError(h.t, err)
			}
		}
	default:
		return false
	}
	return true
}

func (h *history) saved(reason api.CheckpointReason) api.Payload {
	return api.CheckpointCreated{Reason: reason, Saved: api.Saved{Commit: h.name(), Tree: strconv.Itoa(h.IntN(4))}}
}

func (h *history) progressEvents(task api.Task) []api.Payload {
	switch {
	case task.Start != nil:
		events := []api.Payload{h.worker.claim(), api.SessionPreparing{Step: "image"}}
		if bead := task.Start.Bead; bead != "" {
			events = append(events, api.BeadAssigned{Assignment: api.Assignment{ID: bead, Title: "a bead"}, Brief: "its text"})
		}
		return append(events, api.WorktreeCreated{Repo: task.Start.Repo, Worktree: api.Worktree{Branch: "work", Base: "main"}})
	case task.Land != nil:
		return []api.Payload{api.LandStarted{ID: task.Land.ID}}
	case task.Rewind != nil:
		return []api.Payload{h.saved(api.BeforeRewind), api.RewindStarted{}}
	}
	return nil
}

func (h *history) finalEvents(task api.Task) []api.Payload {
	either := func(choices ...api.Payload) []api.Payload { return []api.Payload{oneOf(h, choices...)} }
	switch {
	case task.Start != nil && h.chance(10):
		return either(api.SessionEnded{Reason: api.Failed, Error: "no such program"})
	case task.Start != nil:
		return []api.Payload{h.saved(api.AtStart), api.SessionLaunched{Capabilities: agentCapabilities}, api.StatusChanged{Status: api.Idle}}
	case task.Instruct != nil && task.Instruct.Deliver != nil:
		state := oneOf(h, api.MessageDelivered, api.MessageDelivered, api.MessageFailed, api.MessageUncertain)
		return either(api.MessageSettled{ID: task.Instruct.Deliver.MessageID, State: state})
	case task.Stop != nil:
		return either(api.SessionEnded{Reason: api.Exited})
	case task.Remove != nil:
		return either(api.SessionRemoved{}, api.SessionRemoved{Removal: api.Removal{KeptBranch: "work"}})
	case task.Job != nil:
		return either(api.JobFinished{ID: task.Job.ID, State: api.JobExited, ExitCode: new(1)})
	case task.Land != nil:
		id := task.Land.ID
		return either(api.LandSucceeded{ID: id}, api.PullRequestOpened{ID: id}, api.LandFailed{ID: id, Reason: oneOf(h, api.LandConflict, api.LandEmpty)})
	case task.Bead != nil:
		return either(api.BeadTouched{BeadTouch: api.BeadTouch{ID: task.Bead.ID, Action: oneOf(h, api.BeadWasClosed, api.BeadWasReleased)}})
	case task.Checkpoint != nil:
		return either(h.saved(task.Checkpoint.Reason))
	case task.Rewind != nil:
		return either(api.Rewound{Conversation: true}, api.Rewound{}, api.RewindFailed{Error: "disk full"})
	case task.Pin != nil:
		return either(api.RacePinned{Commit: h.name()})
	case task.Check != nil:
		return either(api.CheckFinished{ID: task.Check.ID, Passed: new(h.chance(2)), Changes: api.Changes{Files: 1}})
	}
	return nil
}

// reportActivity reports something that an agent did. The run may have ended already.
func (h *history) reportActivity(s session.Session) error {
	if !s.Launched {
		return nil
	}
	id := h.name()
	repo := s.Repo
	if s.Bead == "" { // In another repository, the same ID would name another bead.
		repo = "/moved/" + id
	}
	events := []api.Payload{oneOf[api.Payload](h,
		api.StatusChanged{Status: oneOf(h, api.Working, api.Idle)}, api.WorktreeChanged{Changes: api.Changes{Files: h.IntN(3)}},
		api.TurnStarted{}, api.TurnRetrying{}, api.WorkFinished{Outcome: api.OutcomeCompleted}, h.saved(api.WhenQuiet),
		api.MessageCreated{ID: id, Role: api.RoleAssistant, Text: id + " \x00"}, api.ThinkingCreated{}, api.PlanUpdated{}, api.AgentWarned{},
		api.ToolStarted{ID: id, Title: id}, api.ToolFinished{ID: id, Output: id}, api.UsageAdded{Usage: api.Usage{CostUSD: new(0.1)}},
		api.ModelChanged{Model: id}, api.ModelsListed{}, api.ConflictsChanged{Conflicts: []api.Clash{{Paths: []string{id}}}},
		api.EscalationOpened{Request: api.Request{ID: id, Kind: api.Approval, Subject: &api.Subject{Tool: oneOf(h, "a", "b", "c")}}},
		api.EscalationOpened{Request: api.Request{ID: id, Kind: oneOf(h, api.Question, api.Alert)}},
		api.EscalationClosed{ID: oneOf(h, s.Waiting...).ID, State: api.EscalationWithdrawn},
		api.RepoMoved{Repo: repo},
		api.SessionEnded{Reason: oneOf(h, api.Exited, api.Lost), ExitCode: new(h.IntN(2))},
	)}
	if s.InTurn && h.chance(2) {
		events = []api.Payload{api.TurnFinished{Outcome: oneOf(h, api.OutcomeCompleted, api.OutcomeFailed), Mark: id}, h.saved(api.AfterTurn)}
	}
	if h.names%10 == 0 {
		events = append(events, logOnlyEvents()...)
	}
	return h.Scheduler.Report(h.ctx, h.worker.Worker, api.Report{RunRef: s.RunRef(), Events: events})
}

// logOnlyEvents returns each event that a worker may report and that changes no state.
// A new event of that kind therefore needs no line of its own in this test.
func logOnlyEvents() []api.Payload {
	return slices.DeleteFunc(api.Payloads(), func(payload api.Payload) bool {
		traits := api.TraitsOf(payload)
		return traits.Source == api.FromCore || traits.Effect != api.LogOnly
	})
}
