package worker

import (
	"context"
	"os"
	"time"

	"github.com/andon/andon/internal/worker/runtime"
)

// watchSockets puts the running sessions' sockets back soon after they are deleted.
// The worker's own calls would do that too, but an agent's hooks can't.
func watchSockets(ctx context.Context, dir string, sessions func() []*session) {
	var checked time.Time
	for pause(ctx, time.Second) {
		if info, err := os.Stat(dir); err == nil {
			if info.ModTime().Equal(checked) {
				continue
			}
			checked = info.ModTime()
		}
		for _, s := range sessions() {
			if _, r := s.current(); r != nil {
				restoreSockets(r)
			}
		}
	}
}

func restoreSockets(r *run) {
	if recoverer, ok := r.runtime.(runtime.Recoverer); ok {
		recoverer.RestoreSockets(r.SessionID)
	}
}
