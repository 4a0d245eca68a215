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

// Quick steps show nothing. Where it can't be erased, progress holds back longer.
const (
	spinnerDelay = 300 * time.Millisecond
	spinnerFrame = 100 * time.Millisecond
	logDelay     = 2 * time.Second
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// progress says on stderr what a command is waiting for. Printing anything clears it.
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
		// A line that wrapped could not be drawn over.
		fmt.Fprintf(os.Stderr, "\r%s%c %s (%s)%s%s", ansi.ResetModeAutoWrap, spinner[frame%len(spinner)], step,
			time.Since(start).Truncate(time.Second), ansi.EraseLineRight, ansi.SetModeAutoWrap)
		retry.Sleep(ctx, spinnerFrame)
	}
}
