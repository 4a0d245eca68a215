package tty

import (
	"context"
	"strings"
	"time"
)

// RepeatCancelAfter is how soon the cancel key may be pressed again. Agents give a quick
// second press another meaning, such as rewinding the conversation or exiting.
const RepeatCancelAfter = 2500 * time.Millisecond

// Cancel presses the agent's cancel key. If the agent reports its turns and is idle,
// the key is not pressed, because it has another meaning between turns.
func (t *Typist) Cancel(ctx context.Context) error {
	c := t.controller
	return t.CancelIf(ctx, func() bool { return !c.ReportsTurns() || !c.IsAtPrompt() || c.Escalations.Pending() > 0 })
}

// CancelIf waits until no message is being entered. Then it presses the cancel key if isNeeded returns true.
func (t *Typist) CancelIf(ctx context.Context, isNeeded func() bool) error {
	defer t.wake()
	isDue := func() bool {
		var last time.Time
		t.locked(func() { last = t.cancelKeyAt })
		return time.Since(last) >= RepeatCancelAfter && t.controller.IsReady() && isNeeded()
	}
	if err := t.leaveInsertMode(ctx, isDue); err != nil {
		return err
	}
	_, err := t.PressIf(ctx, t.profile.CancelKey, func(view View) bool {
		if !isDue() {
			return false
		}
		t.locked(func() {
			t.interruptedAt = time.Now()
			t.cancelKeyAt = t.interruptedAt
			// An agent may put a prompt that it had not begun to answer back on its input line.
			t.inputIsFromMessage = t.inputIsFromMessage || view.Input == InputEmpty
		})
		return true
	})
	return err
}

// leaveInsertMode presses the cancel key an extra time if the input line is in vim's insert mode.
func (t *Typist) leaveInsertMode(ctx context.Context, isDue func() bool) error {
	if t.profile.InsertMode == nil {
		return nil
	}
	isInserting := func(view View) bool {
		return view.Input != InputHidden && t.profile.InsertMode().MatchString(strings.Join(view.Rows[view.CursorY+1:], "\n"))
	}
	pressed, err := t.PressIf(ctx, t.profile.CancelKey, func(view View) bool { return isInserting(view) && isDue() })
	if pressed && err == nil {
		pollUntil(reactionTimeout, func() bool {
			view, err := t.ReadScreen(ctx)
			return err != nil || !isInserting(view)
		})
	}
	return err
}
