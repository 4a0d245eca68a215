package beads

import (
	"context"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/beads/bd"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/session"
)

// A scan reads the database to find out what a session has done with bd. Each action, such as creating or closing a
// bead, is called a touch, and is reported to the core once.

const (
	// A scan runs soon after the session shows activity, and then less often for as long as the session is busy.
	scanDelay    = 500 * time.Millisecond
	scanInterval = 3 * time.Second
	// clockMargin is how much older than its write an action's time may be. bd reads the clock first, and
	// may then wait for the database.
	clockMargin = time.Minute
)

// runHook triggers a scan when a run prints output or finishes a tool call, because the run may have used bd.
type runHook struct {
	feature.NopRunHook
	beads   *Feature
	session *session.Session
	run     api.RunRef
}

func (f *Feature) watchRun(_ context.Context, s *session.Session, run *session.Run) feature.RunHook {
	triggerScan(s) // The session may have run bd while no worker was watching.
	return runHook{beads: f, session: s, run: run.RunRef}
}

func (h runHook) StateChanged(_ context.Context, change feature.StateChange) {
	wasBusy := stateOf(h.session).busy.Swap(change.Busy)
	if change.Busy != wasBusy || change.WorkFinished {
		triggerScan(h.session)
	}
}

func (h runHook) BeforeEndReport(ctx context.Context) []api.Payload {
	if recordOf(h.session).Bead != "" {
		// The core needs the final totals before the run ends. If there are no changes, the core releases the bead, and
		// lets the beads that depend on it start.
		h.beads.changes.Count(ctx, h.session, h.run)
	}
	stateOf(h.session).busy.Store(false)
	h.beads.ScheduleScan(ctx, h.session)
	return nil
}

// triggerScan starts a scan in the background, if the session's repo has beads.
func triggerScan(s *session.Session) {
	if recordOf(s).Dir != "" {
		stateOf(s).scans.Trigger()
	}
}

// ScheduleScan starts a scan in the background, and records that it is due, so that it still runs if the worker restarts first.
func (f *Feature) ScheduleScan(ctx context.Context, s *session.Session) {
	triggerScan(s)
	err := updateRecord(s, func(r *record) { r.ScanDue = stateOf(s).scans.Active() })
	report.LogFailure(ctx, "record that a scan of beads is due", err, "session", s.ID)
}

// scan reports the session's new actions on beads. It returns true, to be run again, while the
// session or the database is busy.
// It ignores any other failure of bd, because the user sees that failure when asking for the backlog.
func (f *Feature) scan(ctx context.Context, s *session.Session) (again bool) {
	err := f.reportTouches(ctx, s)
	if ctx.Err() != nil || bd.IsBusy(err) {
		return true
	}
	st := stateOf(s)
	err = updateRecord(s, func(r *record) {
		// This is decided under the record's lock, so that it can't undo a ScheduleScan that runs at the same time.
		again = st.scans.Pending() || st.busy.Load()
		if !again {
			r.ScanDue = false
		}
	})
	report.LogFailure(ctx, "record a scan of beads", err, "session", s.ID)
	return again
}

func (f *Feature) reportTouches(ctx context.Context, s *session.Session) error {
	rec := recordOf(s)
	if rec.Dir == "" {
		return nil
	}
	began := time.Now()
	isReported := map[api.BeadTouch]bool{}
	isKnown := map[string]bool{rec.Bead: true}
	for _, touch := range rec.Reported {
		isReported[touch] = true
		isKnown[touch.ID] = true
	}
	touches, err := f.databases.At(rec.Dir).Touches(ctx, actorOf(s.ID), rec.ReportedUntil, func(id string) bool { return isKnown[id] })
	if err != nil {
		return err
	}

	var events []api.Payload
	reported := slices.Clone(rec.Reported)
	for _, touch := range touches {
		key := touch
		key.Title = "" // A touch is still the same after its bead is renamed.
		if !isReported[key] {
			isReported[key] = true
			reported = append(reported, key)
			events = append(events, api.BeadTouched{BeadTouch: touch})
		}
	}
	if len(events) > 0 {
		if err := f.Reporter.Events(ctx, api.RunRef{SessionID: s.ID}, events...); err != nil {
			return err
		}
	}
	return updateRecord(s, func(r *record) {
		r.Reported = reported
		// ReportedUntil advances in large steps, so that most scans don't have to save the record.
		if began.Sub(r.ReportedUntil) > 2*clockMargin {
			r.ReportedUntil = began.Add(-clockMargin)
		}
	})
}
