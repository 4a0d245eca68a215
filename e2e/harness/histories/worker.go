package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/workerrpc"
)

var capabilities = []api.Capability{api.CanInput, api.CanDiff, api.CanChat, api.CanModel, api.CanBudget, api.CanHistory}

// worker finishes each task at once, with a random outcome.
type worker struct {
	*history
	self        api.WorkerRef
	seed        uint64
	sessionDice map[string]dice

	// marker is a session that is used to detect an empty queue. Tasks arrive oldest
	// first, so a cancel of the marker arrives after everything that was queued before it.
	marker     string
	markerDone chan bool // after each task of the marker: whether there were other tasks since the last one
}

func register(ctx context.Context, h *history, seed uint64) (*worker, error) {
	w := &worker{history: h, seed: seed, sessionDice: map[string]dice{}, markerDone: make(chan bool, 1)}
	registration, err := h.core.Scheduler.Register(ctx, api.WorkerInfo{
		ID: "w", BuiltIn: true,
		Capabilities: []string{api.RuntimeCapability(api.DefaultRuntime)},
		Agents:       []api.AgentInfo{{Name: "pi", Installed: true, Protocol: api.ProtocolPi, Capabilities: capabilities, Asks: true}},
	}, &workerrpc.Live{Repo: w.Repo})
	if err != nil {
		return nil, err
	}
	marker, err := h.core.CreateSession(ctx, operator, api.NewSession{})
	w.self, w.marker = registration.Worker, marker.ID
	return w, err
}

// Repo accepts any folder as a repo.
func (*worker) Repo(_ context.Context, folder string) (api.RepoInfo, error) {
	return api.RepoInfo{Root: folder}, nil
}

func (w *worker) work(ctx context.Context) error {
	for busy := false; ; {
		task, err := w.core.Scheduler.Poll(ctx, w.self)
		if err != nil {
			return err
		}
		report := api.Report{RunRef: task.RunRef, Task: &task.TaskRef, Events: w.do(task), Done: true}
		if slices.ContainsFunc(report.Events, func(e api.Payload) bool { return e.EventType() == "rewind.failed" }) {
			report.Problem = api.Conflict("rewind_failed", "the dice said so")
		}
		if err := w.core.Scheduler.Report(ctx, w.self, report); err != nil {
			return err
		}
		if task.SessionID == w.marker {
			w.markerDone <- busy
			busy = false
			continue
		}
		busy = true
		if _, err := w.list(ctx); err != nil {
			return err
		}
	}
}

// awaitIdle waits until no task is left, so that each step starts from the full result of the one before.
func (w *worker) awaitIdle(ctx context.Context) (*listing, error) {
	placeable := func(s api.Session) bool { return s.Status == api.Queued && s.QueueReason == "" }
	for {
		now, err := w.list(ctx)
		if err != nil {
			return nil, err
		}
		if _, err := w.core.Cancel(ctx, operator, w.marker); err != nil {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case busy := <-w.markerDone:
			if !busy && !slices.ContainsFunc(now.Sessions, placeable) {
				return now, nil
			}
		}
	}
}

// diceOf returns a session's own random source. Sessions can't share one, because the order of their tasks may vary.
func (w *worker) diceOf(session string) dice {
	if _, known := w.sessionDice[session]; !known {
		w.sessionDice[session] = newDice(w.seed, uint64(len(w.sessionDice)+1))
	}
	return w.sessionDice[session]
}

func (w *worker) do(task api.Task) []api.Payload {
	d := w.diceOf(task.SessionID)
	switch {
	case task.Start != nil:
		return w.start(task)
	case task.Pin != nil:
		return []api.Payload{api.SessionAssigned{Worker: w.self.ID}, api.RacePinned{Commit: "c"}}
	case task.Instruct != nil && task.Instruct.Deliver != nil:
		state := oneOf(d, api.MessageDelivered, api.MessageFailed, api.MessageUncertain)
		return []api.Payload{api.MessageSettled{ID: task.Instruct.Deliver.MessageID, State: state}}
	case task.Stop != nil:
		return []api.Payload{api.SessionEnded{Reason: api.Stopped}}
	case task.Remove != nil:
		return []api.Payload{api.SessionRemoved{}}
	case task.Land != nil:
		id := task.Land.ID
		return []api.Payload{api.LandStarted{ID: id}, oneOf[api.Payload](d,
			api.LandSucceeded{ID: id, Into: "main", Commit: "abc"},
			api.LandFailed{ID: id, Reason: api.LandConflict, Paths: []string{"a"}},
			api.PullRequestOpened{ID: id, URL: "https://example.invalid/1"},
		)}
	case task.Checkpoint != nil:
		return []api.Payload{saved(d, task.Checkpoint.Reason)}
	case task.Rewind != nil:
		end := oneOf[api.Payload](d, api.Rewound{Conversation: d.flip()}, api.RewindFailed{Error: "no"})
		return []api.Payload{saved(d, api.BeforeRewind), api.RewindStarted{}, end}
	case task.Check != nil:
		return []api.Payload{api.CheckFinished{ID: task.Check.ID, Passed: new(d.flip())}}
	}
	return nil
}

func (w *worker) start(task api.Task) []api.Payload {
	d := w.diceOf(task.SessionID)
	events := []api.Payload{api.SessionAssigned{Worker: w.self.ID}, api.SessionPreparing{Step: "Setting up"}}
	if task.SessionID != w.marker && d.IntN(8) == 0 {
		return append(events, api.SessionEnded{Reason: api.Failed, Error: "no such branch"})
	}
	if bead := task.Start.Bead; bead != "" {
		title := oneOf(d, "Retry", " two\u0085words\ufeff \nand more", strings.Repeat("世 🪝", 30))
		events = append(events, api.BeadAssigned{Assignment: api.Assignment{ID: bead, Title: title, Priority: 1}, Repo: "/top"})
	}
	return append(events,
		api.WorktreeCreated{Repo: "/top", Worktree: api.Worktree{Path: "/w", Branch: "b", Base: "main"}, Notices: []string{"n"}},
		api.SessionPreparing{},
		saved(d, api.AtStart),
		api.SessionLaunched{Capabilities: capabilities, Port: 4000 + d.IntN(9), Protocol: api.ProtocolPi},
		api.StatusChanged{Status: api.Idle},
	)
}

func saved(d dice, reason api.CheckpointReason) api.Payload {
	return api.CheckpointCreated{Reason: reason, Saved: api.Saved{Commit: "c", Tree: strconv.Itoa(d.IntN(5))}}
}
