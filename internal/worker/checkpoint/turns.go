package checkpoint

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/journal"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/session"
)

// An agent never waits for a checkpoint. So by the time that the worker reads the event for a turn's start or end,
// the agent may have changed more files. The code here reads ahead in the journal to find that out.

// runHook makes a checkpoint before and after each turn, when the terminal goes quiet, and at the end of the run.
type runHook struct {
	feature.NopRunHook
	checkpoints *Feature
	session     *session.Session
	wasBusy     bool
	atEnd       *Pending // nil until BeforeEndReport
}

func (f *Feature) watchRun(_ context.Context, s *session.Session, run *session.Run) feature.RunHook {
	// A run from a previous worker process may have gone quiet while no worker was watching.
	return &runHook{checkpoints: f, session: s, wasBusy: run.ForwardedBytes.Load() > 0}
}

func (h *runHook) StateChanged(_ context.Context, change feature.StateChange) {
	if h.wasBusy && !change.Busy && change.End == nil {
		h.checkpoints.SaveSoon(h.session)
	}
	h.wasBusy = change.Busy
}

// BeforeForward inserts a checkpoint after a turn that ends in this part of the journal.
func (h *runHook) BeforeForward(ctx context.Context, part *api.Report) (after func()) {
	f, s := h.checkpoints, h.session
	rec := s.Record()
	if rec.Checkout == nil {
		return nil
	}
	var (
		// One checkpoint also covers all later turns in this part, because none of them has changed a file.
		pending      *Pending
		saved        []api.Payload
		insertAt     int
		afterStart   readAheadFunc // for the last turn that starts in this part
		workFinished bool
	)
	events, end := part.Events, part.Journal.To
	part.Events = slices.Clone(events)
	for i, event := range events {
		afterEvent := func() laterActivity { return readAhead(s, events[i+1:], end) }
		switch event := event.(type) {
		case api.TurnStarted:
			afterStart = afterEvent
		case api.WorkFinished: // An agent may report this outside any turn, and without any output.
			workFinished = true
		case api.TurnFinished:
			if pending == nil && !afterEvent().mayHaveWritten {
				pending = f.beginSave(s, f.saveAfterTurn(ctx, s, afterEvent))
				saved = pending.Await()
				insertAt = i + 1
			}
			event.Unsaved = saved == nil
			part.Events[i] = event
		}
	}
	part.Events = slices.Insert(part.Events, insertAt, saved...)

	return func() {
		switch {
		case pending != nil:
			pending.Release()
		case afterStart != nil && rec.Protocol != api.ProtocolTerminal:
			// This skips a terminal agent, which reports nothing before it writes a file. Its files
			// are saved whenever it goes quiet.
			f.Lifetime.Go(func(ctx context.Context) { f.saveBetweenTurns(ctx, s, api.BeforeTurn, afterStart) })
		}
		if workFinished {
			f.SaveSoon(s)
		}
	}
}

func (h *runHook) BeforeEndReport(ctx context.Context) []api.Payload {
	h.atEnd = h.checkpoints.beginSave(h.session, h.checkpoints.saveFor(ctx, h.session, api.AtEnd))
	return h.atEnd.Await()
}

func (h *runHook) Close() {
	if h.atEnd != nil {
		h.atEnd.Release()
	}
}

// saveAfterTurn returns the function that makes the checkpoint of a turn that has ended.
func (f *Feature) saveAfterTurn(ctx context.Context, s *session.Session, afterTurn readAheadFunc) saveFunc {
	return func() (api.CheckpointCreated, error) {
		saved, err := f.save(ctx, s, api.AfterTurn)
		later := afterTurn()
		if later.mayHaveWritten && later.turnEnded {
			return saved, errSkipped // It would be mistaken for the checkpoint of the later turn.
		}
		saved.Overlaps = later.mayHaveWritten
		return saved, err
	}
}

// saveBetweenTurns makes a checkpoint, unless the agent has begun to change files. Those changes belong in the checkpoint of their turn.
func (f *Feature) saveBetweenTurns(ctx context.Context, s *session.Session, reason api.CheckpointReason, readLater readAheadFunc) {
	f.saveAndReport(ctx, s, func() (api.CheckpointCreated, error) {
		if readLater().mayHaveWritten {
			return api.CheckpointCreated{}, errSkipped
		}
		saved, err := f.save(ctx, s, reason)
		if err == nil && readLater().mayHaveWritten {
			return saved, errSkipped
		}
		return saved, err
	})
}

// SaveSoon makes a checkpoint in the background, for a session that has gone quiet.
func (f *Feature) SaveSoon(s *session.Session) { stateOf(s).quietSaves.Trigger() }

func (f *Feature) saveWhenQuiet(ctx context.Context, s *session.Session) {
	release, ok := f.Machine.AcquireGitSlot(ctx)
	if !ok {
		return
	}
	release = sync.OnceFunc(release)
	defer release()
	// A slow checkpoint releases the git slot early, so that it does not delay other sessions.
	timer := time.AfterFunc(maxEventDelay, release)
	defer timer.Stop()

	stateOf(s).quietSaves.ClearPending()
	run := s.Run()
	if run == nil {
		f.TrySave(ctx, s, api.WhenQuiet) // Every turn in the journal is over.
		return
	}
	from := run.ForwardedBytes.Load()
	f.saveBetweenTurns(ctx, s, api.WhenQuiet, func() laterActivity { return readAhead(s, nil, from) })
}

// laterActivity is what a journal says that the agent did after some point.
type laterActivity struct {
	mayHaveWritten bool // the agent may have changed files
	turnEnded      bool
}

// readAheadFunc reads the journal from a fixed point to its current end.
type readAheadFunc func() laterActivity

// readAhead finds out what the agent did in the given events, and in the journal from an offset to its end.
func readAhead(s *session.Session, events []api.Payload, from int64) (later laterActivity) {
	isTerminal := s.Record().Protocol == api.ProtocolTerminal
	writingTools := map[string]bool{}
	approvals := 0
	for {
		for _, event := range events {
			switch event := event.(type) {
			case api.TurnStarted:
				later.mayHaveWritten = later.mayHaveWritten || isTerminal
			case api.TurnFinished:
				later.turnEnded = true
			case api.ToolStarted:
				if event.Kind != api.ToolRead {
					writingTools[event.ID] = true
				}
			case api.EscalationOpened:
				if event.Kind == api.Approval {
					approvals++
				}
			case api.ToolFinished:
				later.mayHaveWritten = later.mayHaveWritten || writingTools[event.ID]
			}
		}
		more, span, err := journal.Read(journal.Path(s.Dir), from)
		if err != nil || len(more) == 0 || later.mayHaveWritten && later.turnEnded {
			// A tool call is logged as started before it asks for approval, and writes nothing while it waits.
			later.mayHaveWritten = later.mayHaveWritten || len(writingTools) > approvals
			return later
		}
		events, from = more, span.To
	}
}
