package maintenance

import (
	"context"
	"maps"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/report"
	"github.com/andon/andon/internal/worker/runtime"
)

const (
	syncInterval = time.Minute
	syncTimeout  = 10 * time.Minute
	// removeInterval is the time between attempts to remove a sandbox that holds no more work. It is long, because the
	// sandbox's engine, such as Docker, may never come back.
	removeInterval = 15 * time.Minute
)

// syncSandboxes syncs every sandbox regularly. That copies out what a program has changed without
// printing anything, and removes the sandboxes that could not be reached when their runs ended.
func (f *Feature) syncSandboxes(ctx context.Context) {
	failedAt := map[string]time.Time{} // when the removal of a sandbox last failed, by id
	for retry.Sleep(ctx, syncInterval) {
		maps.DeleteFunc(failedAt, func(_ string, at time.Time) bool { return time.Since(at) > removeInterval })
		for _, rt := range f.Machine.Runtimes {
			syncer, ok := rt.(runtime.FileSyncer)
			if !ok {
				continue
			}
			ids, err := rt.List(ctx)
			report.LogFailure(ctx, "list the sandboxes", err)
			for _, id := range ids {
				if _, failedLately := failedAt[id]; failedLately {
					continue
				}
				// After any other failure, the next iteration tries again.
				if err := syncWithTimeout(ctx, syncer, id); api.HasCode(err, runtime.CodeSandboxNotRemoved) {
					report.LogFailure(ctx, "remove a sandbox", err)
					failedAt[id] = time.Now()
				}
			}
		}
	}
}

func syncWithTimeout(ctx context.Context, syncer runtime.FileSyncer, id string) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	return syncer.Sync(ctx, id)
}
