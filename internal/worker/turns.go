package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/journal"
	"github.com/andon/andon/internal/worker/session"
)

// The agent never waits for a checkpoint, so by the time that we hear of a turn's
// start or end, the files may be past it. The rest of the journal tells.

// carry reports a stretch of a run's journal, with the checkpoint of a turn that ended in it.
func (w *Worker) carry(ctx context.Context, s *session.Session, r *session.Run, events []api.Payload, span api.Span) error {
	report := api.Report{RunRef: r.RunRef, Events: slices.Clone(events), Journal: &span}
	rec, _ := s.Current()
	if rec.Checkout == nil {
		return w.reporter.Send(ctx, report)
	}
	var (
		pending *pendingSave // One will do: no file has changed since the turn that it is for.
		saved   []api.Payload
		place   int
		started func() sequel
	)
	for at, event := range events {
		since := func() sequel { return readSequel(s, events[at+1:], span.To) }
		switch e := event.(type) {
		case api.TurnStarted:
			started = since
		case api.WorkFinished: // An agent may say so with no turn, and in silence.
			defer w.saveQuiet(ctx, s)
		case api.TurnFinished:
			if pending == nil && !since().mayWrite {
				pending = w.saveBeside(ctx, s, w.savingTurn(ctx, s, since))
				saved, place = pending.await(), at+1
			}
			e.Unsaved = saved == nil
			report.Events[at] = e
		}
	}
	report.Events = slices.Insert(report.Events, place, saved...)
	err := w.reporter.Send(ctx, report)
	switch {
	case pending != nil:
		pending.release()
	// A terminal agent gives no sign before it writes, and its quiet spells are saved anyway.
	case started != nil && rec.Protocol != api.ProtocolTerminal:
		w.running.Go(func() { w.saveBetweenTurns(ctx, s, api.BeforeTurn, started) })
	}
	return err
}

// saveBetweenTurns makes a checkpoint unless it would take some of a turn's work from that turn's own.
func (w *Worker) saveBetweenTurns(ctx context.Context, s *session.Session, reason api.CheckpointReason, since func() sequel) {
	w.saveAndTell(ctx, s, func() (saved api.CheckpointCreated, err error) {
		if !since().mayWrite {
			saved, err = w.save(ctx, s, reason)
			if err != nil || !since().mayWrite {
				return saved, err
			}
		}
		return saved, errPassedOver
	})
}

func (w *Worker) savingTurn(ctx context.Context, s *session.Session, since func() sequel) saver {
	return func() (api.CheckpointCreated, error) {
		saved, err := w.save(ctx, s, api.AfterTurn)
		later := since()
		if later.mayWrite && later.turnEnded {
			return saved, errPassedOver // It would pass for that turn's.
		}
		saved.Overlaps = later.mayWrite
		return saved, err
	}
}

// saveQuiet makes a checkpoint soon. It takes turns with the counting of changes, so that git never crowds out the agents.
func (w *Worker) saveQuiet(ctx context.Context, s *session.Session) {
	if !stateOf(s).timeline.quiet.CompareAndSwap(false, true) {
		return
	}
	w.running.Go(func() {
		release, ok := w.machine.AcquireGitSlot(ctx)
		if !ok {
			return
		}
		giveWay := sync.OnceFunc(release)
		defer giveWay()
		defer time.AfterFunc(savePatience, giveWay).Stop() // A slow one holds up no other session.
		stateOf(s).timeline.quiet.Store(false)
		if _, r := s.Current(); r == nil { // Its journal tells only of turns that are over.
			w.saveBefore(ctx, s, api.WhenQuiet)
			return
		}
		from := stateOf(s).timeline.carried.Load()
		w.saveBetweenTurns(ctx, s, api.WhenQuiet, func() sequel { return readSequel(s, nil, from) })
	})
}

// sequel is what a journal says after some place in it.
type sequel struct {
	mayWrite  bool // the agent may have changed files
	turnEnded bool
}

// sequel reads some events, and then the journal from an offset.
func readSequel(s *session.Session, events []api.Payload, from int64) (later sequel) {
	rec, _ := s.Current()
	writing, waiting := map[string]bool{}, 0
	for {
		for _, event := range events {
			switch e := event.(type) {
			case api.TurnStarted:
				later.mayWrite = later.mayWrite || rec.Protocol == api.ProtocolTerminal
			case api.TurnFinished:
				later.turnEnded = true
			case api.ToolStarted:
				if e.Kind != api.ToolRead {
					writing[e.ID] = true
				}
			case api.EscalationOpened:
				if e.Kind == api.Approval {
					waiting++
				}
			case api.ToolFinished:
				later.mayWrite = later.mayWrite || writing[e.ID]
			}
		}
		more, span, err := journal.Read(journal.Path(s.Dir), from)
		if err != nil || len(more) == 0 || later.mayWrite && later.turnEnded {
			later.mayWrite = later.mayWrite || len(writing) > waiting // A tool starts before it asks for leave.
			return later
		}
		events, from = more, span.To
	}
}
