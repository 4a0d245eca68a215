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
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/terminal"
)

func (s *session) newRun(live api.LiveRun, r runtime.Runtime) *run {
	started := &run{RunRef: live.RunRef, carried: live.Journal, runtime: r, hub: terminal.NewHub(r, s.id), heard: make(chan struct{}), ended: make(chan struct{})}
	s.setRun(started)
	return started
}

// reattachPatience keeps one hung session from holding up a start.
const reattachPatience = 5 * time.Second

// reattach takes up the runs that an earlier life launched. It returns once the
// core knows how each is doing, so that nobody is shown a lost one as live.
func (w *Worker) reattach(ctx context.Context, refs []api.LiveRun) {
	var runs []*run
	for _, ref := range refs {
		s, r, err := w.findRun(ref)
		if err != nil {
			lost := api.SessionEnded{Reason: api.Lost, Error: fmt.Sprintf("can't find the session again: %v", err)}
			logFailure(ctx, "report a lost session", w.report(ctx, api.Report{RunRef: ref.RunRef, Events: []api.Payload{lost}}))
			continue
		}
		runs = append(runs, r)
		w.running.Go(func() { w.supervise(ctx, s, r) })
	}
	patience, cancel := context.WithTimeout(ctx, reattachPatience)
	defer cancel()
	for _, r := range runs {
		select {
		case <-r.heard:
		case <-r.ended:
		case <-patience.Done():
		}
	}
}

func (w *Worker) findRun(ref api.LiveRun) (*session, *run, error) {
	s, err := w.session(ref.SessionID)
	if err != nil {
		return nil, nil, err
	}
	rec, _ := s.current()
	r, err := w.runtimeNamed(rec.Runtime)
	if err == nil {
		_, err = w.ports.reserve(s.id, rec.Port)
	}
	if err != nil {
		return nil, nil, err
	}
	found := s.newRun(ref, r)
	found.typedIn = true // for all we know
	return s, found, nil
}

// supervise reports a run's states until it ends, and then clears up after it.
// Each step can be repeated, so the end is reported last.
func (w *Worker) supervise(ctx context.Context, s *session, r *run) {
	counter := w.countChanges(ctx, s, r.RunRef)
	defer counter.stop()

	w.look(ctx, s) // It may have run bd while we were away.
	heard := sync.OnceFunc(func() { close(r.heard) })
	s.timeline.carried.Store(r.carried)
	wasBusy := r.carried > 0 // It may have gone quiet while we were away.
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
	last, err := r.runtime.Wait(ctx, s.id, onState)
	for ; err != nil; last, err = r.runtime.Wait(ctx, s.id, onState) {
		logFailure(ctx, "watch a session", err, "session", s.id)
		if !pause(ctx, retryEvery) {
			return
		}
	}

	if journalLength(s) < last.Journal {
		w.takeIn(ctx, s, r, last) // The disk is full, and the rest of the journal would go with the holder.
	}
	screen, err := s.keepScreen(ctx, r)
	if ctx.Err() != nil {
		return // The next life will find the terminal as it is.
	}
	logFailure(ctx, "keep the last screen", err, "session", s.id)
	r.hub.End(screen)
	if err := r.runtime.Destroy(ctx, s.id); err != nil && ctx.Err() == nil {
		warning := api.Report{RunRef: r.RunRef, Events: []api.Payload{api.AgentWarned{Text: err.Error()}}}
		logFailure(ctx, "clear up after a session", errors.Join(err, w.report(ctx, warning)), "session", s.id)
	}
	w.ports.release(s.id)

	written := last.Journal
	last.Journal = wholeFile
	w.takeIn(ctx, s, r, last)
	var gaps []api.Payload
	if last.Run == r.Run && r.carried < written {
		gaps = append(gaps, api.AgentWarned{Text: "the last events of this run could not be saved, and are missing from the log"})
	}
	if s.currentBeads().Bead != "" {
		w.count(ctx, s, r.RunRef) // With no changes, the core releases its bead and lets dependents start.
	}
	s.beads.busy.Store(false)
	w.oweLook(ctx, s)
	pending := w.saveBeside(ctx, s, w.saving(ctx, s, api.AtEnd))
	defer pending.release()
	ended := api.Report{RunRef: r.RunRef, Events: slices.Concat(gaps, pending.await(), []api.Payload{s.endOf(r, last)})}
	logFailure(ctx, "report the end of a session", w.report(ctx, ended), "session", s.id)
	s.clearRun(r)
}

// takeIn carries the run's journal to the core, and reports whether the agent may have changed files in it.
func (w *Worker) takeIn(ctx context.Context, s *session, r *run, state runtime.State) (acted bool) {
	acted = noteSetupFiles(ctx, s, state.SetupEnded)
	if state.SetUp {
		logFailure(ctx, "note a finished setup", s.update(func(r *record) { r.SetUp = true }), "session", s.id)
	}
	for state.Run == r.Run && r.carried < state.Journal {
		events, span, err := readJournal(ctx, s, r, state.Journal)
		if err == nil && len(events) > 0 {
			err = w.carry(ctx, s, r, events, span)
		}
		if err != nil || len(events) == 0 {
			logFailure(ctx, "carry a session's events", err, "session", s.id)
			break
		}
		r.carried = span.To
		s.timeline.carried.Store(span.To)
		acted = acted || slices.ContainsFunc(events, endsWork)
	}
	return acted
}

// wholeFile stands in for the length of a journal whose holder has gone. One that was killed has not told it.
const wholeFile = math.MaxInt64

// readJournal reads the next stretch of a journal: from its file or, on a full disk, from the holder's memory.
func readJournal(ctx context.Context, s *session, r *run, length int64) ([]api.Payload, api.Span, error) {
	events, span, err := journal.Read(journal.Path(s.dir), r.carried)
	recoverer, ok := r.runtime.(runtime.Recoverer)
	if err != nil || len(events) > 0 || length == wholeFile || !ok {
		return events, span, err
	}
	events, span, err = recoverer.UnsavedEvents(ctx, s.id, r.carried)
	if err == nil && len(events) > 0 {
		return events, span, nil
	}
	return journal.Read(journal.Path(s.dir), r.carried) // The file may have caught up meanwhile.
}

func journalLength(s *session) int64 {
	info, err := os.Stat(journal.Path(s.dir))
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

func (s *session) endOf(r *run, last runtime.State) api.SessionEnded {
	s.typing.Lock()
	defer s.typing.Unlock()
	ended := *last.End
	rec, _ := s.current()
	// Output can be the echo of input, which never enters the log.
	if last.LastOutput != "" && (!r.typedIn || rec.Protocol != api.ProtocolTerminal && last.SetUp) {
		ended.Error += "\n" + last.LastOutput
	}
	return ended
}

func (s *session) clearRun(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run == r {
		s.run = nil
	}
	close(r.ended)
}
