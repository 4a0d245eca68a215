package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
	"github.com/andon/andon/internal/core/transition"
)

func workerActor(id string) string { return "worker:" + id }

// Report records a worker's report. A report that is sent again changes nothing.
// A report from a replaced worker process, or under an old lease, is refused.
func (s *Scheduler) Report(ctx context.Context, worker api.WorkerRef, report api.Report) error {
	m := s.fleet.registry.find(worker.ID)
	if m == nil {
		return errUnknownWorker(worker.ID)
	}
	var applied store.Applied
	err := commitReport(store.WithTenant(ctx, m.tenant), s.fleet.db, report, func(tx *store.Tx) (err error) {
		if err := s.checkCurrent(m, worker); err != nil {
			return err
		}
		applied, err = applyReportOnce(tx, worker.ID, report)
		return err
	})
	if applied.Session.Status == api.Ended || applied.Session.Status == api.Queued {
		s.fleet.registry.invalidateLoad(m)
	}
	if err != nil {
		return err
	}
	warnOfIgnoredEvents(worker.ID, report)
	switch {
	case applied.Session.Removed:
		return s.fleet.envs.Remove(report.SessionID)
	case report.Done && applied.Session.EverLaunched: // The worker has its own copy now.
		return s.fleet.envs.RemoveCallerEnv(report.SessionID)
	}
	return nil
}

// warnOfIgnoredEvents logs a warning if a report has an event that workers are not allowed to send. The rest
// of such a report is accepted, because the worker would otherwise send it again for ever.
func warnOfIgnoredEvents(workerID string, report api.Report) {
	for _, event := range report.Events {
		if source := api.TraitsOf(event).Source; source != api.FromLiveRun && source != api.FromWorker {
			slog.Warn("ignored an event that is unknown, or that a worker may not report",
				"type", fmt.Sprintf("%.60s", event.EventType()), "worker", workerID, "session", report.SessionID)
			return
		}
	}
}

// commitReport runs apply in a transaction. On a full disk, the last of the reserved space is
// used only for a report that finishes a task, or leads to the end of a session or of a cancelled turn.
func commitReport(ctx context.Context, db *store.Store, report api.Report, apply func(*store.Tx) error) error {
	err := db.Update(store.WithPriority(ctx, store.Record), apply)
	if !api.HasCode(err, api.CodeStorageFull) {
		return err
	}
	if report.Done || slices.ContainsFunc(report.Events, hasType[api.SessionEnded]) || isHalting(ctx, db, report.SessionID) {
		return db.Update(store.WithPriority(ctx, store.Urgent), apply)
	}
	return err
}

// hasType reports whether an event has the type T.
func hasType[T api.Payload](event api.Payload) bool {
	_, ok := event.(T)
	return ok
}

// isHalting reports whether a session has ended, is being stopped, or has a turn that is being cancelled.
func isHalting(ctx context.Context, db *store.Store, sessionID string) bool {
	halting, err := store.Read(ctx, db, func(v store.View) (bool, error) {
		s, err := v.Sessions().Get(sessionID)
		if err != nil || s.Stopping || s.Status == api.Ended {
			return true, err
		}
		cancelled := api.TurnCancelled{}.EventType()
		finished := api.TurnFinished{}.EventType()
		last, err := v.Events().Page(api.EventQuery{SessionID: sessionID, Reverse: true, Limit: 1, Types: []string{cancelled, finished}})
		return s.InTurn && len(last.Events) == 1 && last.Events[0].Type == cancelled, err
	})
	return halting && err == nil
}

// applyReportOnce applies a report unless it is a repeat. A repeat is recognized in one
// of three ways: its task is done, its part of the journal has been read, or its id is known.
func applyReportOnce(tx *store.Tx, workerID string, report api.Report) (applied store.Applied, err error) {
	var lease store.Lease
	if report.Task != nil {
		lease, err = tx.Tasks().Lease(workerID, report.SessionID, *report.Task)
		switch {
		case err != nil, lease.Done && report.Done:
			return applied, err
		case lease.Done:
			return applied, api.Conflict(api.CodeStale, "task %d is over", report.Task.ID)
		}
	}
	if report.Journal != nil {
		isNew, err := tx.AdvanceJournal(report.RunRef, *report.Journal)
		if err != nil || !isNew {
			return applied, err
		}
	}
	var reportKey store.IdempotencyKey
	if report.ID != "" {
		reportKey, err = store.NewIdempotencyKey(workerActor(workerID) + "\x00" + report.ID)
		if err != nil {
			return applied, err
		}
		if isRepeat, err := tx.IdempotencyKeys().Recall(reportKey, new(any)); isRepeat || err != nil {
			return applied, err
		}
	}
	applied, recorded, err := applyEvents(tx, workerID, report)
	if err == nil && recorded {
		err = tx.IdempotencyKeys().Remember(reportKey, nil)
	}
	if err == nil && report.Done && report.Task != nil {
		err = tx.Tasks().Finish(lease, outcomeOf(report, applied.Session))
	}
	return applied, err
}

// applyEvents passes a report's events to their session. recorded says whether that added any event to the log.
func applyEvents(tx *store.Tx, workerID string, report api.Report) (applied store.Applied, recorded bool, err error) {
	var rules []api.Rule
	if slices.ContainsFunc(report.Events, hasType[api.EscalationOpened]) { // No other event needs the approval rules.
		rules, err = tx.Escalations().Rules()
		if err != nil {
			return applied, false, err
		}
	}
	applied, err = transition.Apply(tx, report.SessionID, workerActor(workerID), func(s session.Session) (session.Change, error) {
		if err := checkAssignment(s, workerID, report); err != nil {
			return session.Change{}, err
		}
		change, err := s.Observe(workerID, report, rules)
		recorded = len(change.Events) > 0
		return change, err
	})
	return applied, recorded, err
}

// checkAssignment refuses two kinds of report. One is about a session that has no worker yet, and
// comes without a task's lease. The other assigns a session to a worker other than the sender.
func checkAssignment(s session.Session, workerID string, report api.Report) error {
	allowed := s.Worker != "" || report.Task != nil
	for _, event := range report.Events {
		if assigned, ok := event.(api.SessionAssigned); ok && assigned.Worker != workerID {
			allowed = false
		}
	}
	if !allowed {
		return api.Conflict(api.CodeStale, "session %s was not given to this worker", s.ID)
	}
	return nil
}

// outcomeOf returns what is stored for the request that waits for the report's task.
func outcomeOf(report api.Report, s session.Session) store.Outcome {
	outcome := store.Outcome{Problem: report.Problem, Session: &s.Session}
	for _, event := range report.Events {
		if removed, ok := event.(api.SessionRemoved); ok {
			outcome.Removal = removed.Removal
		}
	}
	return outcome
}
