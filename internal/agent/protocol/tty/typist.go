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

// Courier drives a terminal agent. It shares the terminal with a human, so it
// looks before it types: a message never answers a dialog or joins a draft.
type Courier struct {
	desk      *agent.Controller
	manners   Manners
	companion Companion
	terminal  agent.Terminal
	started   chan struct{}
	woken     chan struct{}

	// keyboard is held by whoever types. It comes before mu.
	keyboard sync.Mutex

	// Only Deliver uses these.
	holdUp   holdUp
	hooksOff bool

	mu          sync.Mutex
	view        View
	showsInput  bool    // its input line has been seen, so the screen tells more than keys do
	draft       draft   // by the keys
	leftover    bool    // any text on the input line is ours
	pasted      string  // the last message, whose echo is no dialog
	answered    *dialog // by a human's key
	lastKey     time.Time
	entered     time.Time // when we last began to enter a message
	interrupted time.Time // when it was last asked to stop; zero once that is settled
	cancelled   time.Time // when we last pressed the cancel key; zero once it has new input
	hushed      time.Time // no dialog is raised before then
	submissions int
}

// Companion knows more of an agent than its terminal shows.
type Companion interface {
	// Saw is called a few times a second while anything goes on.
	Saw(view View)
	// KeyPressed says that a human's key is on its way to the agent, which shows this.
	KeyPressed(view View)
	// FellSilent says that the agent went back to its prompt and did not say so.
	// interrupted says that it had been asked to stop.
	FellSilent(interrupted bool)
}

// NewCourier makes a courier. The companion may be nil.
func NewCourier(d *agent.Controller, manners Manners, companion Companion) *Courier {
	return &Courier{desk: d, manners: manners, companion: companion, started: make(chan struct{}), woken: make(chan struct{}, 1)}
}

func (c *Courier) locked(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fn()
}

func (c *Courier) Prepare(argv, env []string) ([]string, []string, error) { return argv, env, nil }

func (c *Courier) SetModel(context.Context, string) error { return errors.ErrUnsupported }

func (c *Courier) Hook(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, nil }

// Submitted says that the agent has taken what was on its input line.
func (c *Courier) Submitted() {
	c.locked(func() {
		c.submissions++
		c.interrupted, c.cancelled = time.Time{}, time.Time{}
	})
	c.wake()
}

// Refused says that the agent has turned down our message. Claude puts it back on its input line.
func (c *Courier) Refused() {
	c.locked(func() { c.leftover = c.lastKey.Before(c.entered) })
}

// Hush gives the agent time to take down a dialog that has been answered some other way.
func (c *Courier) Hush() { c.locked(func() { c.hushed = time.Now().Add(hushFor) }) }

// Typed follows a human's keys, and holds them back while a message is being entered.
func (c *Courier) Typed(input api.Input) {
	c.keyboard.Lock()
	defer c.keyboard.Unlock()
	pressed := strokesOf(input)
	if len(pressed) == 0 {
		return
	}
	c.lookBeforeKey()
	var view View
	c.locked(func() {
		view = c.view
		c.cancelled = time.Time{}
		c.lastKey, c.leftover = time.Now(), c.leftover && view.HasDialog()
		if slices.Contains(pressed, escape) || slices.Contains(pressed, interrupt) {
			c.interrupted = c.lastKey
		}
		if c.view.HasDialog() {
			if slices.Contains(pressed, enter) || slices.Contains(pressed, character) {
				c.answered = c.view.dialog
			}
			pressed = afterAnswer(pressed)
		}
		c.draft = c.draft.after(pressed)
	})
	if c.companion != nil {
		c.companion.KeyPressed(view)
	}
	c.wake()
}

// afterAnswer gives the keys that a dialog leaves for the input line.
func afterAnswer(pressed []stroke) []stroke {
	if at := slices.Index(pressed, enter); at >= 0 {
		return pressed[at+1:]
	}
	if len(pressed) <= len("yes") {
		return nil
	}
	return pressed
}

// lookBeforeKey tells an answer from the start of a draft. A look takes a few
// milliseconds, so the keys within a draft go without.
func (c *Courier) lookBeforeKey() {
	select {
	case <-c.started:
	default:
		return
	}
	var matters bool
	c.locked(func() {
		matters = !c.showsInput && (c.view.HasDialog() || c.draft.isEmpty()) && c.terminal.LastOutput().After(c.view.Taken)
	})
	if matters || c.desk.Asking() > 0 {
		_, _ = c.Look(context.Background()) // The last view will do.
	}
}

// PressIf presses a key if the screen, as it is now, is fit for it.
func (c *Courier) PressIf(ctx context.Context, key string, isFit func(View) bool) (pressed bool, err error) {
	select {
	case <-c.started:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	c.keyboard.Lock()
	defer c.keyboard.Unlock()
	view, err := c.Look(ctx)
	if err != nil || !isFit(view) {
		return false, err
	}
	return true, c.terminal.Press(ctx, key)
}

// Look reads the screen as it is now.
func (c *Courier) Look(ctx context.Context) (View, error) {
	taken := time.Now()
	screen, err := c.terminal.Screen(ctx)
	if err != nil {
		return View{}, err
	}
	view := View{Screen: screen, Input: c.manners.inputLine(screen), Taken: taken}
	c.locked(func() {
		var remains bool
		if view.Input == InputHidden {
			view.dialog = findDialog(screen, func(found dialog) bool {
				isLeft := c.answered != nil && found.isLeftFrom(*c.answered)
				remains = remains || isLeft
				return isLeft || !c.showsInput && found.echoes(c.pasted)
			})
		}
		if taken.Before(c.view.Taken) {
			return
		}
		if !remains && !view.HasDialog() && taken.After(c.lastKey) {
			c.answered = nil
		}
		c.view, c.showsInput = view, c.showsInput || view.Input != InputHidden
	})
	return view, nil
}

func (c *Courier) wake() {
	select {
	case c.woken <- struct{}{}:
	default:
	}
}
