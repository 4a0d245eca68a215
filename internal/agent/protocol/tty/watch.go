package tty

import (
	"context"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

const (
	// tick paces the watch, and lookEvery its looks at a screen that never settles.
	tick      = 150 * time.Millisecond
	lookEvery = 700 * time.Millisecond
	// restAfter is how long nothing must happen for the watch to sleep.
	restAfter = 20 * time.Second

	// raiseAfter is how long a dialog must stay to be an escalation.
	raiseAfter = 400 * time.Millisecond
	hushFor    = 2 * time.Second

	// A program is ready once it has shown a prompt for promptFor, or has been
	// silent for silentFor. One that never settles gets startLimit.
	promptFor  = 700 * time.Millisecond
	silentFor  = 6 * time.Second
	startLimit = 20 * time.Second

	// stopsWithin is how soon an interrupted agent falls silent, if it was
	// interrupted at all, and stoppedFor how long it must stay so.
	stopsWithin = 10 * time.Second
	stoppedFor  = 2 * time.Second
	// abandonedFor ends a turn, with no key to explain it, whose agent sits at its input line.
	abandonedFor = 15 * time.Second
)

var stillWorking = lazyregexp.New(`(?i)\b(esc|ctrl\Wc) to interrupt`)

// watch is what Run remembers from tick to tick.
type watch struct {
	*Courier
	began       time.Time // the start, or the last sight of a dialog
	promptSince time.Time
	seen        dialog
	seenSince   time.Time
	raised      *raised
}

// raised is a dialog's escalation. It stays after a dismissal, until the dialog goes.
type raised struct {
	withdraw context.CancelFunc
	closed   chan struct{}
}

// Run watches the screen for as long as the program runs.
func (c *Courier) Run(ctx context.Context, program agent.Program) error {
	c.terminal = program.Terminal
	close(c.started)
	w := &watch{Courier: c, began: time.Now()}
	for stirred := time.Now(); ctx.Err() == nil; time.Sleep(tick) {
		view := w.refresh(ctx)
		w.raiseDialog(ctx, view)
		w.noticeReady(view)
		w.noticeStop(view)
		if c.companion != nil {
			c.companion.Saw(view)
		}
		if view.HasDialog() || !c.desk.IsReady() || c.desk.InTurn() || !c.desk.IsAtPrompt() || min(c.Silence(), time.Since(stirred)) < restAfter {
			continue
		}
		select {
		case <-c.terminal.Printed():
		case <-c.woken:
		case <-ctx.Done():
		}
		stirred = time.Now()
	}
	return nil
}

// Silence is how long the program has printed nothing.
func (c *Courier) Silence() time.Duration { return time.Since(c.terminal.LastOutput()) }

// refresh takes in any new output.
func (w *watch) refresh(ctx context.Context) (view View) {
	w.locked(func() { view = w.view })
	isStale := w.terminal.LastOutput().After(view.Taken)
	w.desk.Guess(w.Silence() < quietAfter)
	if !isStale {
		return view
	}
	if w.companion == nil { // Otherwise it knows better: a spinner is no progress.
		w.desk.Progress()
	}
	if w.Silence() >= tick || time.Since(view.Taken) >= lookEvery || view.HasDialog() && w.raised == nil {
		if fresh, err := w.Look(ctx); err == nil {
			return fresh
		}
	}
	return view
}

func (w *watch) raiseDialog(ctx context.Context, view View) {
	var now dialog
	if view.HasDialog() {
		now, w.began = *view.dialog, time.Now()
	}
	if now.asks != w.seen.asks {
		w.seen, w.seenSince = now, time.Now()
		w.withdraw()
	}
	var hushed bool
	w.locked(func() { hushed = time.Now().Before(w.hushed) })
	switch asking := w.desk.Asking(); {
	case asking > 1 && w.raised != nil: // The agent has put the question itself.
		w.withdraw()
	case asking > 0, hushed, w.raised != nil, !view.HasDialog(), time.Since(w.seenSince) < raiseAfter:
	case view.Taken.Sub(w.seenSince) >= raiseAfter || !w.terminal.LastOutput().After(view.Taken):
		w.raise(ctx, view)
	}
}

var blankRows = lazyregexp.New(`\n{3,}`)

func (w *watch) raise(ctx context.Context, view View) {
	ctx, withdraw := context.WithCancel(ctx)
	closed := make(chan struct{})
	w.raised = &raised{withdraw, closed}
	go func() {
		defer close(closed)
		// An answer here only dismisses it.
		_, _ = w.desk.Ask(ctx, api.Request{
			Kind: api.Question, Cause: api.CauseDialog, InTerminal: true, Title: "Shows a dialog in its terminal",
			Detail: agent.Hide(blankRows().ReplaceAllString(strings.Trim(view.Text(), "\n"), "\n\n"), w.desk.Secrets),
		})
	}()
}

func (w *watch) withdraw() {
	if w.raised != nil {
		w.raised.withdraw()
		<-w.raised.closed
		w.raised = nil
	}
}

// noticeReady gives a program time: a slow one may print a banner, or leave
// line mode, long before it shows its first dialog.
func (w *watch) noticeReady(view View) {
	if w.desk.IsReady() {
		return
	}
	atPrompt := view.Input != InputHidden || (w.companion == nil || w.desk.Reports()) && showsPrompt(view.Screen)
	if !atPrompt || view.HasDialog() || w.manners.IsLoading != nil && w.manners.IsLoading(view.Screen) {
		w.promptSince = time.Now()
	}
	// An agent that we know will show a prompt, however long it is silent first.
	maySitSilent := w.desk.Kind == "" || w.desk.Reports()
	switch waited := time.Since(w.began); {
	case waited >= startLimit, maySitSilent && min(waited, w.Silence()) >= silentFor, min(waited, time.Since(w.promptSince)) >= promptFor:
		w.desk.Ready()
	}
}

// noticeStop ends the turn of an agent that went back to its prompt and did not say so.
func (w *watch) noticeStop(view View) {
	var interrupted time.Time
	w.locked(func() { interrupted = w.interrupted })
	reaction := w.terminal.LastOutput().Sub(interrupted)
	switch {
	case w.desk.IsAtPrompt() && w.desk.Asking() == 0, reaction > stopsWithin && !interrupted.IsZero():
	case view.HasDialog() || stillWorking().MatchString(view.Text()):
		return
	case !interrupted.IsZero() && reaction > 0 && w.Silence() >= stoppedFor,
		view.Input != InputHidden && w.Silence() >= abandonedFor && w.desk.Asking() == 0:
		if w.companion != nil {
			w.companion.FellSilent(!interrupted.IsZero())
		} else {
			w.desk.Interrupted()
		}
	default:
		return
	}
	w.locked(func() {
		if w.interrupted.Equal(interrupted) {
			w.interrupted = time.Time{}
		}
	})
}
