package console

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/lib/retry"
)

// A step is shown only after a delay, so that quick steps show nothing. The delay is longer when stderr is not a
// terminal, because the line can't be erased there.
const (
	spinnerDelay = 300 * time.Millisecond
	spinnerFrame = 100 * time.Millisecond
	logDelay     = 2 * time.Second
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// progress shows on stderr what a command is waiting for.
type progress struct {
	animated bool
	cancel   context.CancelFunc // nil while nothing is shown
	drawing  sync.WaitGroup
}

// show replaces the current step.
func (p *progress) show(step string) {
	p.clear()
	var ctx context.Context
	ctx, p.cancel = context.WithCancel(context.Background())
	p.drawing.Go(func() {
		if p.animated {
			spin(ctx, render.Escape(step))
		} else if retry.Sleep(ctx, logDelay) {
			fmt.Fprintln(os.Stderr, NotePrefix+render.Escape(step))
		}
	})
}

func (p *progress) clear() {
	if p.cancel != nil {
		p.cancel()
		p.cancel = nil
		p.drawing.Wait()
	}
}

func spin(ctx context.Context, step string) {
	start := time.Now()
	if !retry.Sleep(ctx, spinnerDelay) {
		return
	}
	defer fmt.Fprint(os.Stderr, "\r"+ansi.EraseLineRight)
	for frame := 0; ctx.Err() == nil; frame++ {
		// Turn wrapping off, because a wrapped line can't be redrawn.
		fmt.Fprintf(os.Stderr, "\r%s%c %s (%s)%s%s", ansi.ResetModeAutoWrap, spinner[frame%len(spinner)], step,
			time.Since(start).Truncate(time.Second), ansi.EraseLineRight, ansi.SetModeAutoWrap)
		retry.Sleep(ctx, spinnerFrame)
	}
}
