package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/andon/andon/api"
)

// leases are the tasks that this life has taken, and whose end the core does not have yet.
type leases struct {
	mu   sync.Mutex
	held []api.TaskRef
}

func (l *leases) list() []api.TaskRef {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.held)
}

func (l *leases) hold(task api.TaskRef) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = append(l.held, task)
}

func (l *leases) release(task api.TaskRef) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = slices.DeleteFunc(l.held, func(held api.TaskRef) bool { return held == task })
}

func isTemporary(err error) bool {
	return err != nil && api.AsProblem(err).Status >= http.StatusInternalServerError
}

// report keeps trying until the core has the report, or refuses it for good.
func (w *Worker) report(ctx context.Context, report api.Report) error {
	if report.Journal == nil && !report.Done {
		report.ID = rand.Text()
	}
	err := w.insist(ctx, report)
	if !report.Done || report.Task == nil || isTemporary(err) {
		return err
	}
	ending := err
	if err != nil {
		// Whatever was wrong with its events, the task must not hold up its line.
		ending = w.insist(ctx, api.Report{RunRef: report.RunRef, Task: report.Task, Done: true, Problem: api.AsProblem(err)})
	}
	if ending == nil || api.HasCode(ending, api.CodeStale) {
		w.leases.release(*report.Task)
	}
	return err
}

func (w *Worker) insist(ctx context.Context, report api.Report) error {
	for {
		err := w.sendOwed(ctx, w.known(report.SessionID))
		if err == nil {
			err = w.core.Report(ctx, w.self, report)
		}
		if !isTemporary(err) {
			return err
		}
		if !pause(ctx, retryEvery) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// owedReport is a session's newest totals, while the core does not have them.
type owedReport struct {
	mu     sync.Mutex // held while it is sent, so that an older one can't overtake it
	report *api.Report
}

// reportLatest is for a report that the next one outdates, and whose maker can't
// wait for the core. If it fails, it goes before the session's next report, or
// after the next heartbeat.
func (w *Worker) reportLatest(ctx context.Context, report api.Report) {
	if s := w.known(report.SessionID); s != nil {
		s.owed.mu.Lock()
		s.owed.report = &report
		s.owed.mu.Unlock()
		_ = w.sendOwed(ctx, s)
	}
}

func (w *Worker) sendOwed(ctx context.Context, s *session) error {
	if s == nil {
		return nil
	}
	s.owed.mu.Lock()
	defer s.owed.mu.Unlock()
	if s.owed.report != nil {
		if err := w.core.Report(ctx, w.self, *s.owed.report); isTemporary(err) {
			return err
		}
		s.owed.report = nil
	}
	return nil
}

func (w *Worker) knownSessions() []*session {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.sessions))
}

func (w *Worker) sendAllOwed(ctx context.Context) {
	for _, s := range w.knownSessions() {
		if w.sendOwed(ctx, s) != nil {
			return
		}
	}
}
