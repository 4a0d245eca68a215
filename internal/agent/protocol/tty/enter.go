package tty

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

const (
	pasteStart = "\x1b[200~"
	// firstPiece fits in any terminal's queue, so all of it can be counted and taken back.
	firstPiece = 512

	// arrival is how long input takes to reach the terminal's queue.
	arrival = 40 * time.Millisecond
	// A program that is listening starts to read within startsReading.
	startsReading = 250 * time.Millisecond
	readLimit     = 8 * time.Second
	// enterPause outlasts the time in which agents take an Enter for part of the paste.
	enterPause = 450 * time.Millisecond
	// reactsWithin is how long an agent gets to show a paste, or to act on an Enter.
	reactsWithin = 1500 * time.Millisecond
	maxEnters    = 3
	// hookLimit is how long the hook may take that tells of a submission.
	hookLimit = 5 * time.Second
)

var (
	errNotEntered = errors.New("the agent did not take it, and its text may still be on the input line; look at the terminal")
	errOvertaken  = errors.New("a dialog came up before it could be entered, and its text may still be on the input line; look at the terminal")
)

// within polls for what a terminal does not signal.
func within(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(arrival / 2) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// isRead reports whether the program reads all its input in time.
func (c *Courier) isRead(limit time.Duration) bool {
	return within(limit, func() bool {
		// The queue is empty for a moment before tmux fills it, and each time that it does.
		for range 2 {
			time.Sleep(arrival / 2)
			if c.terminal.Unread() > 0 {
				return false
			}
		}
		return true
	})
}

func (c *Courier) enter(ctx context.Context, text string) error {
	if !c.terminal.Raw() {
		return c.enterLine(ctx, text)
	}
	brackets, began := c.terminal.Brackets(), time.Now()
	err := c.paste(ctx, text)
	if errors.Is(err, agent.ErrNotNow) {
		return err
	}
	var echoed bool
	if err == nil {
		time.Sleep(enterPause)
		within(reactsWithin, func() bool { return c.Silence() >= tick || !c.desk.IsAtPrompt() })
		echoed = c.terminal.LastOutput().After(began)
		err = c.submit(ctx, text, echoed)
	}
	c.locked(func() {
		c.draft, c.leftover = draft{unknown: err != nil}, err != nil
		if c.showsInput && errors.Is(err, errOvertaken) {
			err = agent.ErrNotNow // The next attempt will see what is left of this one.
		}
	})
	if err == nil && echoed && !brackets && strings.Contains(strings.TrimRight(text, "\n"), "\n") {
		return fmt.Errorf("%w whole: the agent takes no pastes, so each line may have been a message of its own", agent.ErrUncertain)
	}
	return err
}

// enterLine is for a terminal in line mode, which shows the program nothing before the Enter.
func (c *Courier) enterLine(ctx context.Context, text string) error {
	line := strings.TrimRight(text, "\n") + "\n"
	c.desk.Entering()
	if err := c.terminal.Write(ctx, line); err != nil {
		return err
	}
	if !c.isRead(startsReading) && c.terminal.Unread() >= len(line) {
		return errors.Join(c.terminal.DropUnread(), agent.ErrNotNow)
	}
	return nil
}

// paste tries a first piece on a program that may not be listening. Left in
// the queue, that would be read by whatever dialog comes next.
func (c *Courier) paste(ctx context.Context, text string) error {
	if c.terminal.Brackets() {
		text = pasteStart + text + api.PasteEnd
	}
	var listens bool
	c.locked(func() { listens = c.showsInput })
	if !listens {
		first := text
		if len(text) > firstPiece+len(api.PasteEnd) {
			first = strings.ToValidUTF8(text[:firstPiece], "")
		}
		if err := c.terminal.Write(ctx, first); err != nil {
			return err
		}
		if !c.isRead(startsReading) && c.terminal.Unread() >= len(first) {
			return errors.Join(c.terminal.DropUnread(), agent.ErrNotNow)
		}
		text = text[len(first):]
	}
	if text != "" {
		if err := c.terminal.Write(ctx, text); err != nil {
			return err
		}
	}
	if !c.isRead(readLimit) {
		within(readLimit, func() bool { return c.terminal.DropUnread() != nil || c.isRead(0) })
		return errNotEntered
	}
	return nil
}

// submit presses Enter until the agent is seen to have taken the text. One that
// showed nothing of the paste gets one Enter, since it would show nothing of that either.
func (c *Courier) submit(ctx context.Context, text string, echoed bool) error {
	var submissions int
	c.locked(func() { submissions = c.submissions })
	isSubmitted := func() (is bool) {
		c.locked(func() { is = c.submissions > submissions })
		return is
	}
	for attempt := range maxEnters {
		before, err := c.lookBeforeEnter(ctx)
		switch {
		case attempt > 0 && (isSubmitted() || before.HasDialog() || before.Input == InputEmpty):
			return nil
		case attempt > 0 && (err != nil || c.desk.Asking() > 0):
			return agent.ErrUncertain
		case attempt > 0 && c.companion != nil && strings.HasPrefix(text, "/"):
			return errNotEntered // Codex keeps a command that it lacks, and would now run the one that is most like it.
		case err != nil:
			return err
		case before.HasDialog() || c.desk.Asking() > 0: // A hook asks before its dialog is drawn.
			return errOvertaken
		case before.Input == InputEmpty:
			return errNotEntered
		}
		atPrompt := c.desk.IsAtPrompt()
		c.desk.Entering()
		if err := c.terminal.Press(ctx, "Enter"); err != nil {
			return fmt.Errorf("%w: %w", agent.ErrUncertain, err)
		}
		if !c.isRead(reactsWithin) && before.Input == InputHidden {
			// A program that has stopped listening is busy with the Enter before, if there was one.
			if err := c.terminal.DropUnread(); err != nil || attempt == 0 {
				return errNotEntered
			}
			return nil
		}
		if !echoed && before.Input == InputHidden || within(reactsWithin, func() bool {
			return isSubmitted() || atPrompt && !c.desk.IsAtPrompt() || c.hasMovedOn(ctx, before)
		}) {
			if c.companion != nil && atPrompt && !strings.HasPrefix(text, "/") {
				c.awaitHook(isSubmitted)
			}
			return nil
		}
	}
	return errNotEntered
}

// awaitHook lets the turn begin before the next message is offered.
func (c *Courier) awaitHook(isSubmitted func() bool) {
	if c.hooksOff && !c.desk.Reports() {
		return
	}
	c.hooksOff = !within(hookLimit, isSubmitted) && !c.desk.Reports()
	if c.hooksOff {
		c.desk.Warn("the agent is not running Andon's hooks, so its status is a guess; %s", c.manners.HooksHint)
	}
}

// lookBeforeEnter gives an agent whose input line we know the time to show the paste there.
func (c *Courier) lookBeforeEnter(ctx context.Context) (view View, err error) {
	within(readLimit, func() bool {
		view, err = c.Look(ctx)
		return err != nil || view.Input != InputEmpty
	})
	var lost bool
	c.locked(func() { lost = c.showsInput && view.Input == InputHidden })
	if err == nil && lost && !view.HasDialog() {
		err = errOvertaken
	}
	return view, err
}

func (c *Courier) hasMovedOn(ctx context.Context, before View) bool {
	if !c.terminal.LastOutput().After(before.Taken) {
		return false
	}
	now, err := c.Look(ctx)
	if before.Input == InputFilled {
		return err == nil && now.Input != InputFilled
	}
	return err == nil && !now.showsSameInput(before)
}
