package worker

import (
	"context"
	"os"
	"time"

	"github.com/andon/andon/internal/lib/retry"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// watchSockets puts the running sessions' sockets back soon after they are deleted.
// The worker's own calls would do that too, but an agent's hooks can't.
func watchSockets(ctx context.Context, dir string, sessions func() []*session.Session) {
	var checked time.Time
	for retry.Sleep(ctx, time.Second) {
		if info, err := os.Stat(dir); err == nil {
			if info.ModTime().Equal(checked) {
				continue
			}
			checked = info.ModTime()
		}
		for _, s := range sessions() {
			if _, r := s.Current(); r != nil {
				restoreSockets(r)
			}
		}
	}
}

func restoreSockets(r *session.Run) {
	if recoverer, ok := r.Runtime.(runtime.Recoverer); ok {
		recoverer.RestoreSockets(r.SessionID)
	}
}
