package tty

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

const (
	// holdFor is how long a message waits for a draft to be sent or cleared.
	holdFor = 5 * time.Second
	// keysSettle is how long a human's last key may take to show.
	keysSettle = 700 * time.Millisecond
	// An agent that tells nothing of its turns must have been silent for
	// outputSettles, unless it goes on printing for restlessFor.
	outputSettles = 500 * time.Millisecond
	restlessFor   = 10 * time.Second
	longestPause  = 30 * time.Second
)

var (
	errDraft   = errors.New("there is unsent text on the agent's input line; send it or clear it in the terminal, then send this again")
	errDialog  = errors.New("the agent still seems to show a dialog; answer it in the terminal, then send this again")
	errNoInput = errors.New("the agent's input line is not showing; go back to it in the terminal, then send this again")
	errLines   = errors.New("the agent would take each of its lines as a message of its own; put it on one line, or pass the text in a file")
	errOutput  = errors.New("the agent is still printing")
)

// holdUp is why the message at the head of the line has not gone.
type holdUp struct {
	message     string
	why         error
	since, last time.Time

	// A program that left a paste unread is tried again once it prints, or after a pause that grows.
	ignored time.Time
	pause   time.Duration
}

// lasted notes the reason, and gives how long it has stood without a break.
func (h *holdUp) lasted(message string, why error) time.Duration {
	if h.message != message || !errors.Is(h.why, why) || time.Since(h.last) > holdFor/2 {
		h.message, h.why, h.since = message, why, time.Now()
	}
	h.last = time.Now()
	return time.Since(h.since)
}

// Deliver pastes a message and enters it, once nothing stands in its way.
func (c *Courier) Deliver(ctx context.Context, message api.Delivery) error {
	<-c.started
	if since := time.Since(c.holdUp.ignored); since < c.holdUp.pause && c.Silence() > since {
		return agent.ErrNotNow
	}
	c.keyboard.Lock()
	defer c.keyboard.Unlock()
	if err := c.awaitClearLine(ctx, message); err != nil {
		return err
	}
	text := c.manners.defuse(message.Text)
	err := c.checkText(text)
	if message.Handover && !c.terminal.Brackets() && strings.Contains(strings.TrimSpace(text), "\n") {
		err = errLines // Without brackets, even a program that reads keys takes each line break for an Enter.
	}
	if errors.Is(err, errLines) && c.holdUp.lasted(message.MessageID, err) < holdFor {
		return agent.ErrNotNow // It may have yet to take over its terminal.
	}
	if errors.Is(err, errLines) && message.Handover {
		text, err = c.inOneLine(message)
	}
	if err != nil {
		return err
	}
	c.locked(func() { c.pasted, c.entered, c.cancelled = text, time.Now(), time.Time{} })
	// A message that is half entered must not be left so.
	err = c.enter(context.WithoutCancel(ctx), text)
	if errors.Is(err, agent.ErrNotNow) {
		c.holdUp.ignored, c.holdUp.pause = time.Now(), min(2*c.holdUp.pause+time.Second, longestPause)
	} else {
		c.holdUp = holdUp{}
	}
	return err
}

// inOneLine puts a message that Andon wrote in a file, for an agent that reads
// lines. It returns one line with as much of the text as fits, and the file's path.
func (c *Courier) inOneLine(message api.Delivery) (string, error) {
	const fits = 700 // with the path, in the shortest line that a terminal takes
	file, err := c.desk.Provide("message-"+message.MessageID+".md", []byte(message.Text))
	line := strings.Join(strings.Fields(message.Text), " ")
	if len(line) > fits {
		line = strings.ToValidUTF8(line[:fits], "") + " […] Read all of this in " + file
	}
	line = c.manners.defuse(line)
	return line, errors.Join(err, c.checkText(line))
}

// awaitClearLine gives nil if the message can go now, ErrNotNow, or the reason to give up.
func (c *Courier) awaitClearLine(ctx context.Context, message api.Delivery) error {
	var typing bool
	c.locked(func() { typing = time.Since(c.lastKey) < keysSettle })
	if typing {
		c.holdUp.why = nil
		return agent.ErrNotNow
	}
	view, err := c.Look(ctx)
	if err != nil {
		return err
	}
	var obstacle error
	var ours bool
	c.locked(func() {
		ours = c.leftover && view.Input == InputFilled && c.desk.IsAtPrompt()
		c.leftover = c.leftover && !ours
		switch {
		case view.HasDialog():
			obstacle = errDialog
		case c.showsInput && view.Input == InputHidden:
			obstacle = errNoInput
		case view.Input == InputFilled, !c.showsInput && !c.draft.isEmpty():
			obstacle = errDraft
		case !c.showsInput && !message.Steer && c.Silence() < outputSettles:
			obstacle = errOutput
		}
	})
	switch {
	case ours:
		return errors.Join(c.terminal.Press(ctx, "C-c"), agent.ErrNotNow)
	case c.desk.Asking() > 0, !c.desk.IsAtPrompt() && !message.Steer, c.terminal.Unread() > 0:
		return agent.ErrNotNow
	case obstacle == nil:
		return nil
	}
	switch lasted := c.holdUp.lasted(message.MessageID, obstacle); {
	case errors.Is(obstacle, errOutput) && lasted >= restlessFor:
		return nil
	case !errors.Is(obstacle, errOutput) && lasted >= holdFor:
		return obstacle
	}
	return agent.ErrNotNow
}

// checkText refuses a text that the agent would not get as one message.
func (c *Courier) checkText(text string) error {
	brackets := c.terminal.Brackets()
	isKey := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' && (r != '\r' || !brackets) }
	if at := strings.IndexFunc(text, isKey); at >= 0 {
		return fmt.Errorf("it has the control character %q, which the agent would take for a key; take that out, or pass the text in a file", []rune(text[at:])[0])
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if !brackets && len(lines) > 1 && (!c.terminal.Raw() || slices.ContainsFunc(lines, c.manners.isCommand)) {
		return errLines
	}
	return nil
}
