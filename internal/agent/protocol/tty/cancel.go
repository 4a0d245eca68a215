package tty

import (
	"context"
	"strings"
	"time"
)

// RepeatCancelAfter is how soon the cancel key may be pressed again. Agents give
// a quick second press another meaning: Claude offers to rewind, and Aider exits.
const RepeatCancelAfter = 2500 * time.Millisecond

// Cancel presses the agent's key for that.
func (c *Courier) Cancel(ctx context.Context) error {
	// An agent that tells its turns is spared the key between them, where it means something else.
	return c.CancelIf(ctx, func() bool { return !c.desk.Reports() || !c.desk.IsAtPrompt() || c.desk.Asking() > 0 })
}

// CancelIf presses the cancel key if isNeeded holds once no message is being entered.
func (c *Courier) CancelIf(ctx context.Context, isNeeded func() bool) error {
	defer c.wake()
	isDue := func() bool {
		var last time.Time
		c.locked(func() { last = c.cancelled })
		return time.Since(last) >= RepeatCancelAfter && c.desk.IsReady() && isNeeded()
	}
	if err := c.leaveInsertMode(ctx, isDue); err != nil {
		return err
	}
	_, err := c.PressIf(ctx, c.manners.CancelKey, func(view View) bool {
		if !isDue() {
			return false
		}
		c.locked(func() {
			c.interrupted, c.cancelled = time.Now(), time.Now()
			// Claude puts a prompt that it had not begun to answer back on its input line.
			c.leftover = c.leftover || view.Input == InputEmpty
		})
		return true
	})
	return err
}

func (c *Courier) leaveInsertMode(ctx context.Context, isDue func() bool) error {
	if c.manners.InsertMode == nil {
		return nil
	}
	isInserting := func(view View) bool {
		return view.Input != InputHidden && c.manners.InsertMode().MatchString(strings.Join(view.Rows[view.CursorY+1:], "\n"))
	}
	pressed, err := c.PressIf(ctx, c.manners.CancelKey, func(view View) bool { return isInserting(view) && isDue() })
	if pressed && err == nil {
		within(reactsWithin, func() bool {
			view, err := c.Look(ctx)
			return err != nil || !isInserting(view)
		})
	}
	return err
}
