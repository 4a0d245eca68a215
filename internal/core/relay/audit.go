package relay

import (
	"context"
	"log/slog"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// commitAudit commits the audit of an input. A signal or a Ctrl-C must work on a full disk,
// so if the log has no space for its audit, that goes to the core's own log.
func commitAudit(ctx context.Context, log *store.Store, sessionID string, audit api.InputSent, write func(*store.Tx) error) error {
	if audit.Mode != api.InputSignal && !slices.Contains(audit.Control, "C-c") {
		return log.Update(store.WithPriority(ctx, store.Record), write)
	}
	err := log.Update(store.WithPriority(ctx, store.Urgent), write)
	if api.HasCode(err, api.CodeStorageFull) {
		slog.Warn("the event log is full, so an input was sent without its audit", "session", sessionID, "keys", audit.Control)
		return nil
	}
	return err
}
