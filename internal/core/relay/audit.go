package relay

import (
	"context"
	"log/slog"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// commitAudit commits the event that records an input. A signal or a Ctrl-C must work even on a
// full disk. So if the event log has no space for one of those, it only logs a warning.
func commitAudit(ctx context.Context, db *store.Store, sessionID string, audit api.InputSent, write func(*store.Tx) error) error {
	isInterrupt := audit.Mode == api.InputSignal || slices.Contains(audit.Control, "C-c")
	if !isInterrupt {
		return db.Update(store.WithPriority(ctx, store.Record), write)
	}
	err := db.Update(store.WithPriority(ctx, store.Urgent), write)
	if api.HasCode(err, api.CodeStorageFull) {
		slog.Warn("the event log is full, so an input was sent without its audit", "session", sessionID, "keys", audit.Control)
		return nil
	}
	return err
}
