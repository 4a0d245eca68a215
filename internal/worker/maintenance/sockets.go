package maintenance

import (
	"context"
	"os"
	"time"

	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/runtime"
)

const socketCheckInterval = time.Second

// restoreSockets puts back the sockets of running sessions soon after something has deleted them.
// The worker's own calls restore a socket when they need it, but an agent's hooks can't do that.
func (f *Feature) restoreSockets(ctx context.Context) {
	var lastModified time.Time
	for retry.Sleep(ctx, socketCheckInterval) {
		if info, err := os.Stat(f.Machine.SocketDir()); err == nil {
			if info.ModTime().Equal(lastModified) {
				continue
			}
			lastModified = info.ModTime()
		}
		for _, s := range f.Sessions.Loaded() {
			run := s.Run()
			if run == nil {
				continue
			}
			if recoverer, ok := run.Runtime.(runtime.Recoverer); ok {
				recoverer.RestoreSockets(s.ID)
			}
		}
	}
}
