package tty

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// dialogSuppression is how long SuppressDialogs lasts.
const dialogSuppression = 2 * time.Second

// Typist is the driver for an agent that runs in a terminal. It shares the terminal with a person, so
// it reads the screen before it types. That way a message never answers a dialog, and is never
// appended to a draft, which is text that the person has typed but not sent.
type Typist struct {
	controller *agent.Controller
	profile    Profile
	observer   Observer // may be nil
	terminal   agent.Terminal
	started    chan struct{} // closed once terminal is set
	woken      chan struct{} // wakes the watcher

	// keyboard is held by whoever is typing. Lock it before mu.
	keyboard sync.Mutex

	// Only Deliver uses these.
	delay    deliveryDelay
	hooksOff bool // the agent has been found not to run Andon's hooks

	mu   sync.Mutex
	view View // the latest view of the screen
	// knowsInputLine is true once the input line has been seen. From then on, the screen is trusted instead of draft.
	knowsInputLine     bool
	draft              draft
	inputIsFromMessage bool    // any text on the input line is left over from a message, and was not typed by a person
	lastPaste          string  // the last message, whose echo must not be mistaken for a dialog
	answeredDialog     *dialog // the dialog that a human's key has answered
	submissions        int     // counts the calls of Submitted

	lastKeyAt       time.Time // when a person last pressed a key
	enteredAt       time.Time // when the typist last began to enter a message
	interruptedAt   time.Time // when anyone last asked the agent to stop; zero once the result is known
	cancelKeyAt     time.Time // when the typist last pressed the cancel key; zero once the agent has had other input
	suppressedUntil time.Time // no dialog is escalated before this
}

// Observer is implemented by a driver that knows more about an agent than its screen shows, such as from hooks.
type Observer interface {
	// ScreenChecked is called a few times a second while the agent is active.
	ScreenChecked(view View)
	// KeyPressed is called just before the agent gets a human's key. view is what the agent shows at that time.
	KeyPressed(view View)
	// StoppedSilently is called when the agent is back at its prompt but has not reported it.
	// interrupted is true if it had been asked to stop.
	StoppedSilently(interrupted bool)
}

// NewTypist makes a typist. The observer may be nil.
func NewTypist(c *agent.Controller, profile Profile, observer Observer) *Typist {
	return &Typist{controller: c, profile: profile, observer: observer, started: make(chan struct{}), woken: make(chan struct{}, 1)}
}

// Prepare changes nothing.
func (t *Typist) Prepare(argv, env []string) ([]string, []string, error) { return argv, env, nil }

// SetModel is not supported in a terminal.
func (t *Typist) SetModel(context.Context, string) error { return errors.ErrUnsupported }

// Hook returns an empty answer.
func (t *Typist) Hook(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, nil }

// Submitted notes that the agent has taken the text on its input line.
func (t *Typist) Submitted() {
	t.locked(func() {
		t.submissions++
		t.interruptedAt = time.Time{}
		t.cancelKeyAt = time.Time{}
	})
	t.wake()
}

// Refused notes that the agent has rejected the last message, and may have put it back on its input line.
func (t *Typist) Refused() {
	t.locked(func() { t.inputIsFromMessage = t.lastKeyAt.Before(t.enteredAt) })
}

// SuppressDialogs stops dialogs from being escalated for a moment.
// That gives the agent time to remove a dialog that has been answered some other way.
func (t *Typist) SuppressDialogs() {
	t.locked(func() { t.suppressedUntil = time.Now().Add(dialogSuppression) })
}

// Silence returns how long the program has printed nothing.
func (t *Typist) Silence() time.Duration { return time.Since(t.terminal.LastOutput()) }

// Typed tracks a human's keys. It blocks while a message is being entered, which holds those keys back.
func (t *Typist) Typed(input api.Input) {
	t.keyboard.Lock()
	defer t.keyboard.Unlock()
	pressed := strokesOf(input)
	if len(pressed) == 0 {
		return
	}
	t.refreshBeforeKey()
	var view View
	t.locked(func() {
		view = t.view
		t.cancelKeyAt = time.Time{}
		t.lastKeyAt = time.Now()
		t.inputIsFromMessage = t.inputIsFromMessage && view.HasDialog()
		if slices.Contains(pressed, escape) || slices.Contains(pressed, interrupt) {
			t.interruptedAt = t.lastKeyAt
		}
		if view.HasDialog() {
			if slices.Contains(pressed, enter) || slices.Contains(pressed, character) {
				t.answeredDialog = view.dialog
			}
			pressed = afterAnswer(pressed)
		}
		t.draft = t.draft.after(pressed)
	})
	if t.observer != nil {
		t.observer.KeyPressed(view)
	}
	t.wake()
}

// afterAnswer returns the keys that reach the input line, without the
// leading keys that answer the dialog on the screen.
func afterAnswer(pressed []stroke) []stroke {
	if index := slices.Index(pressed, enter); index >= 0 {
		return pressed[index+1:]
	}
	if len(pressed) <= len("yes") {
		return nil
	}
	return pressed
}

// refreshBeforeKey reads the screen if that is needed to tell whether a key answers a dialog or starts a draft.
// Reading takes a few milliseconds, so it is skipped for the later keys of a draft.
func (t *Typist) refreshBeforeKey() {
	select {
	case <-t.started:
	default:
		return
	}
	var needed bool
	t.locked(func() {
		needed = !t.knowsInputLine && (t.view.HasDialog() || t.draft.isEmpty()) && t.terminal.LastOutput().After(t.view.Taken)
	})
	if needed || t.controller.Escalations.Pending() > 0 {
		_, _ = t.ReadScreen(context.Background()) // If this fails, the previous view is used.
	}
}

// PressIf reads the screen, and presses a key if shouldPress accepts it. Nobody else can type in between.
func (t *Typist) PressIf(ctx context.Context, key string, shouldPress func(View) bool) (pressed bool, err error) {
	select {
	case <-t.started:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	t.keyboard.Lock()
	defer t.keyboard.Unlock()
	view, err := t.ReadScreen(ctx)
	if err != nil || !shouldPress(view) {
		return false, err
	}
	return true, t.terminal.Press(ctx, key)
}

// ReadScreen returns a view of the screen as it is now, and keeps it as the latest view.
func (t *Typist) ReadScreen(ctx context.Context) (View, error) {
	taken := time.Now()
	screen, err := t.terminal.Screen(ctx)
	if err != nil {
		return View{}, err
	}
	view := View{Screen: screen, Input: t.profile.inputLine(screen), Taken: taken}
	t.locked(func() {
		var showsAnswered bool
		if view.Input == InputHidden {
			view.dialog = findDialog(screen, func(found dialog) bool {
				isAnswered := t.answeredDialog != nil && found.isRemainderOf(*t.answeredDialog)
				showsAnswered = showsAnswered || isAnswered
				return isAnswered || !t.knowsInputLine && found.isEchoOf(t.lastPaste)
			})
		}
		if taken.Before(t.view.Taken) {
			return
		}
		if !showsAnswered && !view.HasDialog() && taken.After(t.lastKeyAt) {
			t.answeredDialog = nil
		}
		t.view = view
		t.knowsInputLine = t.knowsInputLine || view.Input != InputHidden
	})
	return view, nil
}

func (t *Typist) wake() {
	select {
	case t.woken <- struct{}{}:
	default:
	}
}

func (t *Typist) locked(fn func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fn()
}
