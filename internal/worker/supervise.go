package worker

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/journal"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// reattachPatience keeps one hung session from holding up a start.
const reattachPatience = 5 * time.Second

// reattach takes up the runs that an earlier life launched. It returns once the
// core knows how each is doing, so that nobody is shown a lost one as live.
func (w *Worker) reattach(ctx context.Context, refs []api.LiveRun) {
	var runs []*session.Run
	for _, ref := range refs {
		s, r, err := w.findRun(ref)
		if err != nil {
			lost := api.SessionEnded{Reason: api.Lost, Error: fmt.Sprintf("can't find the session again: %v", err)}
			report.LogFailure(ctx, "report a lost session", w.reporter.Send(ctx, api.Report{RunRef: ref.RunRef, Events: []api.Payload{lost}}))
			continue
		}
		runs = append(runs, r)
		w.running.Go(func() { w.supervise(ctx, s, r) })
	}
	patience, cancel := context.WithTimeout(ctx, reattachPatience)
	defer cancel()
	for _, r := range runs {
		select {
		case <-runStateOf(r).heard:
		case <-r.Ended():
		case <-patience.Done():
		}
	}
}

func (w *Worker) findRun(ref api.LiveRun) (*session.Session, *session.Run, error) {
	s, err := w.sessions.Open(ref.SessionID)
	if err != nil {
		return nil, nil, err
	}
	rec, _ := s.Current()
	r, err := w.machine.Runtime(rec.Runtime)
	if err == nil {
		_, err = w.machine.Ports.Reserve(s.ID, rec.Port)
	}
	if err != nil {
		return nil, nil, err
	}
	found := s.BeginRun(ref, r)
	found.HadInput = true // for all we know
	return s, found, nil
}

// supervise reports a run's states until it ends, and then clears up after it.
// Each step can be repeated, so the end is reported last.
func (w *Worker) supervise(ctx context.Context, s *session.Session, r *session.Run) {
	counter := w.countChanges(ctx, s, r.RunRef)
	defer counter.stop()

	w.look(ctx, s) // It may have run bd while we were away.
	heard := sync.OnceFunc(func() { close(runStateOf(r).heard) })
	stateOf(s).timeline.carried.Store(r.Forwarded.Load())
	wasBusy := r.Forwarded.Load() > 0 // It may have gone quiet while we were away.
	onState := func(state runtime.State) {
		acted := w.takeIn(ctx, s, r, state)
		w.noticeWork(ctx, s, state.Busy, acted)
		if acted {
			counter.nudge()
		}
		counter.setBusy(state.Busy)
		if wasBusy && !state.Busy && state.End == nil {
			w.saveQuiet(ctx, s)
		}
		wasBusy = state.Busy
		heard()
	}
	last, err := r.Runtime.Wait(ctx, s.ID, onState)
	for ; err != nil; last, err = r.Runtime.Wait(ctx, s.ID, onState) {
		report.LogFailure(ctx, "watch a session", err, "session", s.ID)
		if !retry.Sleep(ctx, retryEvery) {
			return
		}
	}

	if journalLength(s) < last.Journal {
		w.takeIn(ctx, s, r, last) // The disk is full, and the rest of the journal would go with the holder.
	}
	screen, err := keepScreen(s, ctx, r)
	if ctx.Err() != nil {
		return // The next life will find the terminal as it is.
	}
	report.LogFailure(ctx, "keep the last screen", err, "session", s.ID)
	runStateOf(r).hub.End(screen)
	if err := r.Runtime.Destroy(ctx, s.ID); err != nil && ctx.Err() == nil {
		warning := api.Report{RunRef: r.RunRef, Events: []api.Payload{api.AgentWarned{Text: err.Error()}}}
		report.LogFailure(ctx, "clear up after a session", errors.Join(err, w.reporter.Send(ctx, warning)), "session", s.ID)
	}
	w.machine.Ports.Release(s.ID)

	written := last.Journal
	last.Journal = wholeFile
	w.takeIn(ctx, s, r, last)
	var gaps []api.Payload
	if last.Run == r.Run && r.Forwarded.Load() < written {
		gaps = append(gaps, api.AgentWarned{Text: "the last events of this run could not be saved, and are missing from the log"})
	}
	if currentBeads(s).Bead != "" {
		w.count(ctx, s, r.RunRef) // With no changes, the core releases its bead and lets dependents start.
	}
	stateOf(s).beads.busy.Store(false)
	w.oweLook(ctx, s)
	pending := w.saveBeside(ctx, s, w.saving(ctx, s, api.AtEnd))
	defer pending.release()
	ended := api.Report{RunRef: r.RunRef, Events: slices.Concat(gaps, pending.await(), []api.Payload{endOf(s, r, last)})}
	report.LogFailure(ctx, "report the end of a session", w.reporter.Send(ctx, ended), "session", s.ID)
	s.EndRun(r)
}

// takeIn carries the run's journal to the core, and reports whether the agent may have changed files in it.
func (w *Worker) takeIn(ctx context.Context, s *session.Session, r *session.Run, state runtime.State) (acted bool) {
	acted = noteSetupFiles(ctx, s, state.SetupEnded)
	if state.SetUp {
		report.LogFailure(ctx, "note a finished setup", s.Update(func(r *session.Record) { r.SetUp = true }), "session", s.ID)
	}
	for state.Run == r.Run && r.Forwarded.Load() < state.Journal {
		events, span, err := readJournal(ctx, s, r, state.Journal)
		if err == nil && len(events) > 0 {
			err = w.carry(ctx, s, r, events, span)
		}
		if err != nil || len(events) == 0 {
			report.LogFailure(ctx, "carry a session's events", err, "session", s.ID)
			break
		}
		r.Forwarded.Store(span.To)
		stateOf(s).timeline.carried.Store(span.To)
		acted = acted || slices.ContainsFunc(events, endsWork)
	}
	return acted
}

// wholeFile stands in for the length of a journal whose holder has gone. One that was killed has not told it.
const wholeFile = math.MaxInt64

// readJournal reads the next stretch of a journal: from its file or, on a full disk, from the holder's memory.
func readJournal(ctx context.Context, s *session.Session, r *session.Run, length int64) ([]api.Payload, api.Span, error) {
	events, span, err := journal.Read(journal.Path(s.Dir), r.Forwarded.Load())
	recoverer, ok := r.Runtime.(runtime.Recoverer)
	if err != nil || len(events) > 0 || length == wholeFile || !ok {
		return events, span, err
	}
	events, span, err = recoverer.UnsavedEvents(ctx, s.ID, r.Forwarded.Load())
	if err == nil && len(events) > 0 {
		return events, span, nil
	}
	return journal.Read(journal.Path(s.Dir), r.Forwarded.Load()) // The file may have caught up meanwhile.
}

func journalLength(s *session.Session) int64 {
	info, err := os.Stat(journal.Path(s.Dir))
	if err != nil {
		return 0
	}
	return info.Size()
}

func endsWork(event api.Payload) bool {
	switch event.(type) {
	case api.ToolFinished, api.TurnFinished, api.WorkFinished:
		return true
	}
	return false
}

func endOf(s *session.Session, r *session.Run, last runtime.State) api.SessionEnded {
	s.Typing.Lock()
	defer s.Typing.Unlock()
	ended := *last.End
	rec, _ := s.Current()
	// Output can be the echo of input, which never enters the log.
	if last.LastOutput != "" && (!r.HadInput || rec.Protocol != api.ProtocolTerminal && last.SetUp) {
		ended.Error += "\n" + last.LastOutput
	}
	return ended
}
