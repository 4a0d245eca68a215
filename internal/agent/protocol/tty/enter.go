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
	// probeSize fits in the input queue of any terminal, so that all of it can be counted and discarded.
	probeSize = 512

	// pollInterval is half of the time that input takes to reach the terminal's queue.
	pollInterval = 20 * time.Millisecond
	// A program that is waiting for input starts to read within firstReadTimeout, and reads a whole paste within readTimeout.
	firstReadTimeout = 250 * time.Millisecond
	readTimeout      = 8 * time.Second
	// enterPause is longer than the time in which agents treat an Enter as part of the paste before it.
	enterPause = 450 * time.Millisecond
	// reactionTimeout is how long an agent gets to show a paste, or to act on an Enter.
	reactionTimeout = 1500 * time.Millisecond
	maxEnters       = 3
	// submitHookTimeout is how long the agent may take to run the hook that reports a submitted prompt.
	submitHookTimeout = 5 * time.Second
)

var (
	errNotEntered     = errors.New("the agent did not take it, and its text may still be on the input line; look at the terminal")
	errDialogAppeared = errors.New("a dialog came up before it could be entered, and its text may still be on the input line; look at the terminal")
)

// pollUntil reports whether condition becomes true before the timeout. It is for changes that a terminal does not signal.
func pollUntil(timeout time.Duration, condition func() bool) bool {
	deadline := time.Now().Add(timeout)
	for !condition() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pollInterval)
	}
	return true
}

// readsInput reports whether the program reads all of its input before the timeout.
func (t *Typist) readsInput(timeout time.Duration) bool {
	return pollUntil(timeout, func() bool {
		// The queue is empty for a moment before each time that tmux fills it, so it is checked twice.
		for range 2 {
			time.Sleep(pollInterval)
			if t.terminal.Unread() > 0 {
				return false
			}
		}
		return true
	})
}

// enter pastes text and submits it. The caller holds the keyboard lock.
func (t *Typist) enter(ctx context.Context, text string) error {
	if !t.terminal.Raw() {
		// In line mode, the program sees nothing before the line break, so both are sent together.
		t.controller.Inbox.MarkEntering()
		return t.writeOrDiscard(ctx, strings.TrimRight(text, "\n")+"\n")
	}
	brackets := t.terminal.Brackets()
	began := time.Now()
	err := t.paste(ctx, text)
	if errors.Is(err, agent.ErrNotNow) {
		return err
	}
	var echoed bool
	if err == nil {
		time.Sleep(enterPause)
		pollUntil(reactionTimeout, func() bool { return t.Silence() >= watchInterval || !t.controller.IsAtPrompt() })
		echoed = t.terminal.LastOutput().After(began)
		err = t.submit(ctx, text, echoed)
	}
	t.locked(func() {
		t.draft = draft{mayHaveMore: err != nil}
		t.inputIsFromMessage = err != nil
		if t.knowsInputLine && errors.Is(err, errDialogAppeared) {
			err = agent.ErrNotNow // The next attempt will see the leftover text, and clear it.
		}
	})
	if err == nil && echoed && !brackets && strings.Contains(strings.TrimRight(text, "\n"), "\n") {
		return fmt.Errorf("%w whole: the agent takes no pastes, so each line may have been a message of its own", agent.ErrUncertain)
	}
	return err
}

// writeOrDiscard writes text to the terminal. If the program reads none of it, the text is discarded and the
// result is agent.ErrNotNow. Left in the queue, the text would be read by whichever dialog comes next.
func (t *Typist) writeOrDiscard(ctx context.Context, text string) error {
	if err := t.terminal.Write(ctx, text); err != nil {
		return err
	}
	if !t.readsInput(firstReadTimeout) && t.terminal.Unread() >= len(text) {
		return errors.Join(t.terminal.DropUnread(), agent.ErrNotNow)
	}
	return nil
}

// paste sends text without an Enter. If the screen does not show whether the
// program is waiting for input, a small first piece is sent to find out.
func (t *Typist) paste(ctx context.Context, text string) error {
	if t.terminal.Brackets() {
		text = pasteStart + text + api.PasteEnd
	}
	var knowsInputLine bool
	t.locked(func() { knowsInputLine = t.knowsInputLine })
	if !knowsInputLine {
		probe := text
		if len(text) > probeSize+len(api.PasteEnd) {
			probe = strings.ToValidUTF8(text[:probeSize], "")
		}
		if err := t.writeOrDiscard(ctx, probe); err != nil {
			return err
		}
		text = text[len(probe):]
	}
	if text != "" {
		if err := t.terminal.Write(ctx, text); err != nil {
			return err
		}
	}
	if !t.readsInput(readTimeout) {
		// tmux refills the queue with the rest of the paste, so it is emptied until it stays empty.
		pollUntil(readTimeout, func() bool { return t.terminal.DropUnread() != nil || t.readsInput(0) })
		return errNotEntered
	}
	return nil
}

// submit presses Enter until the agent is seen to have taken the text. An agent that did not echo the
// paste gets only one Enter, because it would not show a reaction to the Enter either.
func (t *Typist) submit(ctx context.Context, text string, echoed bool) error {
	c := t.controller
	isSubmitted := t.watchForSubmission()
	isSlashCommand := strings.HasPrefix(text, "/")
	for attempt := range maxEnters {
		before, err := t.viewBeforeEnter(ctx)
		switch {
		case attempt > 0 && (isSubmitted() || before.HasDialog() || before.Input == InputEmpty):
			return nil
		case attempt > 0 && (err != nil || c.Escalations.Pending() > 0):
			return agent.ErrUncertain
		case attempt > 0 && t.observer != nil && isSlashCommand:
			// The agent has left an unknown command on its input line. Another Enter would run the most similar command.
			return errNotEntered
		case err != nil:
			return err
		case before.HasDialog() || c.Escalations.Pending() > 0: // A hook asks before the agent draws its dialog.
			return errDialogAppeared
		case before.Input == InputEmpty:
			return errNotEntered
		}
		wasAtPrompt := c.IsAtPrompt()
		c.Inbox.MarkEntering()
		if err := t.terminal.Press(ctx, "Enter"); err != nil {
			return fmt.Errorf("%w: %w", agent.ErrUncertain, err)
		}
		if !t.readsInput(reactionTimeout) && before.Input == InputHidden {
			// The program has stopped reading. If it got an earlier Enter, it is busy with the message.
			if err := t.terminal.DropUnread(); err != nil || attempt == 0 {
				return errNotEntered
			}
			return nil
		}
		showsNothing := !echoed && before.Input == InputHidden
		hasReacted := func() bool { return isSubmitted() || wasAtPrompt && !c.IsAtPrompt() || t.inputHasChanged(ctx, before) }
		if showsNothing || pollUntil(reactionTimeout, hasReacted) {
			if t.observer != nil && wasAtPrompt && !isSlashCommand {
				t.awaitSubmitHook(isSubmitted)
			}
			return nil
		}
	}
	return errNotEntered
}

// watchForSubmission returns a function that reports whether Submitted
// has been called after watchForSubmission returned.
func (t *Typist) watchForSubmission() func() bool {
	var before int
	t.locked(func() { before = t.submissions })
	return func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return t.submissions > before
	}
}

// awaitSubmitHook waits for the hook that starts the turn, so that the next message is not offered too soon.
// If the agent turns out not to run the hooks, the user is warned once.
func (t *Typist) awaitSubmitHook(isSubmitted func() bool) {
	if t.hooksOff && !t.controller.ReportsTurns() {
		return
	}
	t.hooksOff = !pollUntil(submitHookTimeout, isSubmitted) && !t.controller.ReportsTurns()
	if t.hooksOff {
		t.controller.Warn("the agent is not running Andon's hooks, so its status is a guess; %s", t.profile.HooksHint)
	}
}

// viewBeforeEnter reads the screen. If the input line is visible, it first waits for the paste to show there.
func (t *Typist) viewBeforeEnter(ctx context.Context) (view View, err error) {
	pollUntil(readTimeout, func() bool {
		view, err = t.ReadScreen(ctx)
		return err != nil || view.Input != InputEmpty
	})
	var inputLineIsGone bool
	t.locked(func() { inputLineIsGone = t.knowsInputLine && view.Input == InputHidden })
	if err == nil && inputLineIsGone && !view.HasDialog() {
		err = errDialogAppeared
	}
	return view, err
}

// inputHasChanged reports whether the agent has visibly reacted to an
// Enter. before is the screen as it was before that Enter.
func (t *Typist) inputHasChanged(ctx context.Context, before View) bool {
	if !t.terminal.LastOutput().After(before.Taken) {
		return false
	}
	now, err := t.ReadScreen(ctx)
	if before.Input == InputFilled {
		return err == nil && now.Input != InputFilled
	}
	return err == nil && !now.showsSameInput(before)
}
