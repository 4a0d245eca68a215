package worker

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/terminal"
)

func (s *session) newRun(ref api.RunRef, r runtime.Runtime) *run {
	started := &run{RunRef: ref, runtime: r, hub: terminal.NewHub(r, s.id), heard: make(chan struct{}), ended: make(chan struct{})}
	s.setRun(started)
	return started
}

// reattachPatience keeps one hung session from holding up a start.
const reattachPatience = 5 * time.Second

// reattach takes up the runs that an earlier life launched. It returns once the
// core knows how each is doing, so that nobody is shown a lost one as live.
func (w *Worker) reattach(ctx context.Context, refs []api.RunRef) {
	var runs []*run
	for _, ref := range refs {
		s, r, err := w.findRun(ref)
		if err != nil {
			lost := api.SessionEnded{Reason: api.Lost, Error: fmt.Sprintf("can't find the session again: %v", err)}
			logFailure(ctx, "report a lost session", w.report(ctx, api.Report{RunRef: ref, Events: []api.Payload{lost}}))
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

func (w *Worker) findRun(ref api.RunRef) (*session, *run, error) {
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
	tell := func(events ...api.Payload) {
		if len(events) > 0 {
			logFailure(ctx, "report on a session", w.report(ctx, api.Report{RunRef: r.RunRef, Events: events}), "session", s.id)
		}
	}
	counter := w.countChanges(ctx, s, r.RunRef)
	defer counter.stop()

	heard := sync.OnceFunc(func() { close(r.heard) })
	onState := func(state runtime.State) {
		tell(s.eventsOf(ctx, state)...)
		counter.setBusy(state.Busy)
		heard()
	}
	last, err := r.runtime.Wait(ctx, s.id, onState)
	for ; err != nil; last, err = r.runtime.Wait(ctx, s.id, onState) {
		logFailure(ctx, "watch a session", err, "session", s.id)
		if !pause(ctx, retryEvery) {
			return
		}
	}

	screen, err := s.keepScreen(ctx, r)
	if ctx.Err() != nil {
		return // The next life will find the terminal as it is.
	}
	logFailure(ctx, "keep the last screen", err, "session", s.id)
	r.hub.End(screen)
	logFailure(ctx, "clear up after a session", r.runtime.Destroy(ctx, s.id), "session", s.id)
	w.ports.release(s.id)

	tell(append(s.eventsOf(ctx, last), s.endOf(r, last))...)
	s.clearRun(r)
}

func (s *session) eventsOf(ctx context.Context, state runtime.State) (events []api.Payload) {
	if !state.Began {
		return nil
	}
	logFailure(ctx, "note a finished setup", s.update(func(r *record) { r.SetUp = true }), "session", s.id)
	if rec, _ := s.current(); rec.PromptID != "" {
		events = append(events, api.MessageSettled{ID: rec.PromptID, State: api.MessageDelivered})
	}
	if state.Ready && state.End == nil {
		guess := api.StatusChanged{Status: api.Idle, Guessed: true}
		if state.Busy {
			guess.Status = api.Working
		}
		events = append(events, guess)
	}
	return events
}

func (s *session) endOf(r *run, last runtime.State) api.SessionEnded {
	s.typing.Lock()
	defer s.typing.Unlock()
	ended := *last.End
	// Output can be the echo of input, which never enters the log.
	if last.LastOutput != "" && !r.typedIn {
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
