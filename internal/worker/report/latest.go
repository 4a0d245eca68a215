package report

import (
	"context"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/session"
)

// unsent keeps the last report that SendLatest got for a session, until the core has accepted that report.
type unsent struct {
	mu     sync.Mutex // held while the report is sent, so that reports reach the core in order
	report *api.Report
}

// SendLatest sends a report that the next one makes obsolete, such as a session's change totals.
// It tries only once. If that fails, the report is sent before the session's next report, or by
// FlushUnsent. Only the newest such report is kept for each session.
func (r *Reporter) SendLatest(ctx context.Context, report api.Report) {
	s := r.sessions.Lookup(report.SessionID)
	if s == nil {
		return
	}
	pending := session.StateOf[unsent](&s.State)
	pending.mu.Lock()
	pending.report = &report
	pending.mu.Unlock()
	_ = r.sendUnsent(ctx, s) // After a failure the report is still pending.
}

// FlushUnsent sends the reports that SendLatest failed to send. It stops at the first report that fails again.
func (r *Reporter) FlushUnsent(ctx context.Context) {
	for _, s := range r.sessions.Loaded() {
		if err := r.sendUnsent(ctx, s); err != nil {
			return
		}
	}
}

// sendUnsent returns only temporary errors. A report that the core refuses permanently is dropped.
func (r *Reporter) sendUnsent(ctx context.Context, s *session.Session) error {
	pending := session.StateOf[unsent](&s.State)
	pending.mu.Lock()
	defer pending.mu.Unlock()
	if pending.report == nil {
		return nil
	}
	if err := r.core.Report(ctx, r.Worker, *pending.report); isTemporary(err) {
		return err
	}
	pending.report = nil
	return nil
}
