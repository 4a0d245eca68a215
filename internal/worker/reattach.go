package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

// reattachTimeout keeps one hung session from delaying the worker's start.
const reattachTimeout = 5 * time.Second

// reattach supervises the runs that a previous worker process started. It returns once the core has the current state
// of each run, so that a run that was lost meanwhile is not shown as live.
func (w *Worker) reattach(ctx context.Context, runs []api.LiveRun) {
	var supervisors []*supervisor
	for _, live := range runs {
		s, run, err := w.findRun(live)
		if err != nil {
			lost := api.SessionEnded{Reason: api.Lost, Error: fmt.Sprintf("can't find the session again: %v", err)}
			report.LogFailure(ctx, "report a lost session", w.reporter.Events(ctx, live.RunRef, lost))
			continue
		}
		supervisors = append(supervisors, w.supervise(s, run))
	}
	ctx, cancel := context.WithTimeout(ctx, reattachTimeout)
	defer cancel()
	for _, sv := range supervisors {
		select {
		case <-sv.firstState:
		case <-sv.run.Ended():
		case <-ctx.Done():
		}
	}
}

func (w *Worker) findRun(live api.LiveRun) (*session.Session, *session.Run, error) {
	s, err := w.sessions.Open(live.SessionID)
	if err != nil {
		return nil, nil, err
	}
	rec := s.Record()
	rt, err := w.machine.Runtime(rec.Runtime)
	if err != nil {
		return nil, nil, err
	}
	if _, err := w.machine.Ports.Reserve(s.ID, rec.Port); err != nil {
		return nil, nil, err
	}
	run := s.BeginRun(live, rt)
	run.HadInput = true // Someone may have typed through the previous process.
	return s, run, nil
}
