package core

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// Usage reads the usage that the list of sessions does not show.
func (c *Core) Usage(ctx context.Context) (api.UsageReport, error) {
	removed, err := store.Read(ctx, c.store, store.View.RemovedUsage)
	return api.UsageReport{Removed: removed}, err
}
