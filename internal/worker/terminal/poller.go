package terminal

import (
	"bytes"
	"context"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

const pollInterval = 500 * time.Millisecond

// poller is a runtime.Stream for a runtime that can only capture. It shows the screen whenever that has changed.
type poller struct {
	refresh chan struct{}
	cancel  context.CancelFunc
	done    chan struct{}
}

func poll(r runtime.Terminal, id string, show func(api.Screen)) *poller {
	ctx, cancel := context.WithCancel(context.Background())
	p := &poller{refresh: make(chan struct{}, 1), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		var shown api.Screen
		ticks := time.Tick(pollInterval)
		for {
			select {
			case <-ticks:
			case <-p.refresh:
				shown = api.Screen{}
			case <-ctx.Done():
				return
			}
			screen, err := r.Capture(ctx, id)
			if err != nil {
				return
			}
			if screen.Size != shown.Size || !bytes.Equal(screen.Data, shown.Data) {
				shown = screen
				show(screen)
			}
		}
	}()
	return p
}

func (p *poller) Refresh() {
	select {
	case p.refresh <- struct{}{}:
	default:
	}
}

func (p *poller) Done() <-chan struct{} { return p.done }

// Close returns once no more screens will be shown.
func (p *poller) Close() {
	p.cancel()
	<-p.done
}
