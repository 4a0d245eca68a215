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
	// watchInterval is the pause between two rounds of the watcher.
	watchInterval = 150 * time.Millisecond
	// busyScreenInterval is how often the watcher reads a screen that keeps changing.
	busyScreenInterval = 700 * time.Millisecond
	// sleepAfter is how long nothing must happen before the watcher stops polling.
	sleepAfter = 20 * time.Second

	// escalateAfter is how long a dialog must stay on the screen to become an escalation.
	escalateAfter = 400 * time.Millisecond

	// A program is ready once it has shown a prompt for readyAfterPrompt, or has
	// been silent for readyAfterSilence, and at the latest after readyTimeout.
	readyAfterPrompt  = 700 * time.Millisecond
	readyAfterSilence = 6 * time.Second
	readyTimeout      = 20 * time.Second

	// An interruption has worked if the agent's output ends within interruptTimeout,
	// and it then stays silent for stoppedAfterSilence.
	interruptTimeout    = 10 * time.Second
	stoppedAfterSilence = 2 * time.Second
	// abandonedAfterSilence ends a turn that nobody interrupted, if the agent shows its input line and stays silent this long.
	abandonedAfterSilence = 15 * time.Second
)

var (
	stillWorking = lazyregexp.New(`(?i)\b(esc|ctrl\Wc) to interrupt`)
	blankRows    = lazyregexp.New(`\n{3,}`)
)

// watcher polls the screen to detect dialogs, readiness and unreported stops. Only Run's goroutine uses it.
type watcher struct {
	typist     *Typist
	controller *agent.Controller

	waitingSince time.Time // the start of the program, or the last time that it showed a dialog
	promptSince  time.Time
	dialog       dialog // the one on the screen, or empty
	dialogSince  time.Time
	escalation   *dialogEscalation
}

// dialogEscalation is the escalation for a dialog. It is kept until the dialog
// leaves the screen, so that a dialog that the user dismissed is not escalated again.
type dialogEscalation struct {
	withdraw context.CancelFunc
	closed   chan struct{}
}

// Run watches the screen for as long as the program runs.
func (t *Typist) Run(ctx context.Context, program agent.Program) error {
	t.terminal = program.Terminal
	close(t.started)
	c := t.controller
	w := &watcher{typist: t, controller: c, waitingSince: time.Now()}
	wokenAt := time.Now()
	for ctx.Err() == nil {
		view := w.refresh(ctx)
		w.checkDialog(ctx, view)
		w.checkReady(view)
		w.checkStopped(view)
		if t.observer != nil {
			t.observer.ScreenChecked(view)
		}
		isIdle := !view.HasDialog() && c.IsReady() && !c.InTurn() && c.IsAtPrompt()
		if isIdle && min(t.Silence(), time.Since(wokenAt)) >= sleepAfter {
			select {
			case <-t.terminal.Printed():
			case <-t.woken:
			case <-ctx.Done():
			}
			wokenAt = time.Now()
		}
		time.Sleep(watchInterval)
	}
	return nil
}

// refresh updates the guessed status, and returns the latest view. It reads the screen only if there is new output.
func (w *watcher) refresh(ctx context.Context) (view View) {
	t := w.typist
	t.locked(func() { view = t.view })
	isStale := t.terminal.LastOutput().After(view.Taken)
	w.controller.GuessStatus(t.Silence() < idleAfter)
	if !isStale {
		return view
	}
	if t.observer == nil { // An observer reports real progress, whereas output may only be a spinner.
		w.controller.Progress()
	}
	if t.Silence() >= watchInterval || time.Since(view.Taken) >= busyScreenInterval || view.HasDialog() && w.escalation == nil {
		if fresh, err := t.ReadScreen(ctx); err == nil {
			return fresh
		}
	}
	return view
}

// checkDialog escalates a dialog that has stayed on the screen, and withdraws the escalation when the dialog goes.
func (w *watcher) checkDialog(ctx context.Context, view View) {
	var current dialog
	if view.HasDialog() {
		current = *view.dialog
		w.waitingSince = time.Now()
	}
	if current.question != w.dialog.question {
		w.dialog = current
		w.dialogSince = time.Now()
		w.withdraw()
	}
	t := w.typist
	var suppressed bool
	t.locked(func() { suppressed = time.Now().Before(t.suppressedUntil) })
	switch pending := w.controller.Escalations.Pending(); {
	case pending > 1 && w.escalation != nil: // The agent has since asked the same question through a hook or a report.
		w.withdraw()
	case pending > 0, suppressed, w.escalation != nil, !view.HasDialog(), time.Since(w.dialogSince) < escalateAfter:
	case view.Taken.Sub(w.dialogSince) >= escalateAfter || !t.terminal.LastOutput().After(view.Taken):
		w.escalate(ctx, view)
	}
}

func (w *watcher) escalate(ctx context.Context, view View) {
	ctx, withdraw := context.WithCancel(ctx)
	closed := make(chan struct{})
	w.escalation = &dialogEscalation{withdraw: withdraw, closed: closed}
	go func() {
		defer close(closed)
		// The dialog can only be answered in the terminal, so an answer to the escalation just dismisses it.
		_, _ = w.controller.Escalations.Ask(ctx, api.Request{
			Kind: api.Question, Cause: api.CauseDialog, InTerminal: true, Title: "Shows a dialog in its terminal",
			Detail: agent.HideSecrets(blankRows().ReplaceAllString(strings.Trim(view.Text(), "\n"), "\n\n"), w.controller.Secrets),
		})
	}()
}

func (w *watcher) withdraw() {
	if w.escalation != nil {
		w.escalation.withdraw()
		<-w.escalation.closed
		w.escalation = nil
	}
}

// checkReady decides when the program can take messages. It waits a while, because a slow
// program may print a banner, or leave line mode, long before it shows its first dialog.
func (w *watcher) checkReady(view View) {
	t, c := w.typist, w.controller
	if c.IsReady() {
		return
	}
	atPrompt := view.Input != InputHidden || (t.observer == nil || c.ReportsTurns()) && showsPrompt(view.Screen)
	if !atPrompt || view.HasDialog() || t.profile.IsLoading != nil && t.profile.IsLoading(view.Screen) {
		w.promptSince = time.Now()
	}
	// Every built-in agent shows a prompt in the end, so its silence does not mean that it is ready.
	silenceCounts := c.Kind == "" || c.ReportsTurns()
	waited := time.Since(w.waitingSince)
	if waited >= readyTimeout ||
		silenceCounts && min(waited, t.Silence()) >= readyAfterSilence ||
		min(waited, time.Since(w.promptSince)) >= readyAfterPrompt {
		c.Ready()
	}
}

// checkStopped ends the turn of an agent that has gone back to its prompt without reporting it.
func (w *watcher) checkStopped(view View) {
	t, c := w.typist, w.controller
	var interruptedAt time.Time
	t.locked(func() { interruptedAt = t.interruptedAt })
	interrupted := !interruptedAt.IsZero()
	printedFor := t.terminal.LastOutput().Sub(interruptedAt)
	switch {
	case c.IsAtPrompt() && c.Escalations.Pending() == 0: // There is nothing to stop.
	case interrupted && printedFor > interruptTimeout: // The key did not stop the agent.
	case view.HasDialog() || stillWorking().MatchString(view.Text()):
		return
	case interrupted && printedFor > 0 && t.Silence() >= stoppedAfterSilence,
		view.Input != InputHidden && t.Silence() >= abandonedAfterSilence && c.Escalations.Pending() == 0:
		if t.observer != nil {
			t.observer.StoppedSilently(interrupted)
		} else {
			c.Turn.Interrupted()
		}
	default:
		return
	}
	t.locked(func() {
		if t.interruptedAt.Equal(interruptedAt) {
			t.interruptedAt = time.Time{}
		}
	})
}
