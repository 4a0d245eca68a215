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
	// obstacleTimeout is how long a message waits for an obstacle, such as a
	// person's unsent text, to go away. After that, the message fails.
	obstacleTimeout = 5 * time.Second
	// keyEchoDelay is how long a human's last key may take to show on the screen.
	keyEchoDelay = 700 * time.Millisecond
	// An agent with no visible input line gets a message once it has been silent for
	// silenceBeforeMessage, or has kept printing for printingTimeout.
	silenceBeforeMessage = 500 * time.Millisecond
	printingTimeout      = 10 * time.Second
	// maxUnreadPause is the longest wait before a program that did not read a paste is tried again.
	maxUnreadPause = 30 * time.Second
)

// The obstacles that keep a message from being entered.
var (
	errDraft     = errors.New("there is unsent text on the agent's input line; send it or clear it in the terminal, then send this again")
	errDialog    = errors.New("the agent still seems to show a dialog; answer it in the terminal, then send this again")
	errNoInput   = errors.New("the agent's input line is not showing; go back to it in the terminal, then send this again")
	errMultiline = errors.New("the agent would take each of its lines as a message of its own; put it on one line, or pass the text in a file")
	errPrinting  = errors.New("the agent is still printing")
)

// deliveryDelay records why the first message in the queue has not been entered yet.
type deliveryDelay struct {
	messageID           string
	obstacle            error
	firstSeen, lastSeen time.Time

	// A program that left a paste unread is tried again once it prints, or after a pause that grows each time.
	unreadAt    time.Time
	unreadPause time.Duration
}

// observe records an obstacle, and returns how long it has blocked this message without a break.
func (d *deliveryDelay) observe(messageID string, obstacle error) time.Duration {
	if d.messageID != messageID || !errors.Is(d.obstacle, obstacle) || time.Since(d.lastSeen) > obstacleTimeout/2 {
		d.messageID = messageID
		d.obstacle = obstacle
		d.firstSeen = time.Now()
	}
	d.lastSeen = time.Now()
	return time.Since(d.firstSeen)
}

// Deliver pastes a message and presses Enter. While that is not safe, it returns agent.ErrNotNow.
func (t *Typist) Deliver(ctx context.Context, message api.Delivery) error {
	<-t.started
	if since := time.Since(t.delay.unreadAt); since < t.delay.unreadPause && t.Silence() > since {
		return agent.ErrNotNow
	}
	t.keyboard.Lock()
	defer t.keyboard.Unlock()
	if err := t.checkObstacles(ctx, message); err != nil {
		return err
	}
	text := t.profile.escape(message.Text)
	err := t.checkText(text)
	if message.Handover && !t.terminal.Brackets() && strings.Contains(strings.TrimSpace(text), "\n") {
		err = errMultiline // Without bracketed paste, even a program in raw mode takes each line break for an Enter.
	}
	if errors.Is(err, errMultiline) && t.delay.observe(message.MessageID, err) < obstacleTimeout {
		return agent.ErrNotNow // The agent may not have set up its terminal yet.
	}
	if errors.Is(err, errMultiline) && message.Handover {
		text, err = t.asOneLine(message)
	}
	if err != nil {
		return err
	}
	t.locked(func() {
		t.lastPaste = text
		t.enteredAt = time.Now()
		t.cancelKeyAt = time.Time{}
	})
	// A cancel must not leave a message half entered.
	err = t.enter(context.WithoutCancel(ctx), text)
	if errors.Is(err, agent.ErrNotNow) {
		t.delay.unreadAt = time.Now()
		t.delay.unreadPause = min(2*t.delay.unreadPause+time.Second, maxUnreadPause)
	} else {
		t.delay = deliveryDelay{}
	}
	return err
}

// asOneLine turns a message that Andon wrote, such as the summary for a fork, into one
// line, for an agent that reads line by line. It saves the whole message in a file. If
// the text has to be cut, the line ends with that file's path.
func (t *Typist) asOneLine(message api.Delivery) (string, error) {
	const maxLength = 700 // With the path added, this fits the shortest line limit that a terminal has.
	file, err := t.controller.Files.WriteToHome("message-"+message.MessageID+".md", []byte(message.Text))
	line := strings.Join(strings.Fields(message.Text), " ")
	if len(line) > maxLength {
		line = strings.ToValidUTF8(line[:maxLength], "") + " […] Read all of this in " + file
	}
	line = t.profile.escape(line)
	return line, errors.Join(err, t.checkText(line))
}

// checkObstacles returns nil if the message can be entered now, agent.ErrNotNow if it should wait, or the reason to give up.
func (t *Typist) checkObstacles(ctx context.Context, message api.Delivery) error {
	c := t.controller
	var humanIsTyping bool
	t.locked(func() { humanIsTyping = time.Since(t.lastKeyAt) < keyEchoDelay })
	if humanIsTyping {
		t.delay.obstacle = nil
		return agent.ErrNotNow
	}
	view, err := t.ReadScreen(ctx)
	if err != nil {
		return err
	}
	var obstacle error
	var hasLeftover bool
	t.locked(func() {
		hasLeftover = t.inputIsFromMessage && view.Input == InputFilled && c.IsAtPrompt()
		t.inputIsFromMessage = t.inputIsFromMessage && !hasLeftover
		switch {
		case view.HasDialog():
			obstacle = errDialog
		case t.knowsInputLine && view.Input == InputHidden:
			obstacle = errNoInput
		case view.Input == InputFilled, !t.knowsInputLine && !t.draft.isEmpty():
			obstacle = errDraft
		case !t.knowsInputLine && !message.Steer && t.Silence() < silenceBeforeMessage:
			obstacle = errPrinting
		}
	})
	switch {
	case hasLeftover: // Ctrl-C clears the input line.
		return errors.Join(t.terminal.Press(ctx, "C-c"), agent.ErrNotNow)
	case c.Escalations.Pending() > 0, !c.IsAtPrompt() && !message.Steer, t.terminal.Unread() > 0:
		return agent.ErrNotNow
	case obstacle == nil:
		return nil
	}
	switch lasted := t.delay.observe(message.MessageID, obstacle); {
	case errors.Is(obstacle, errPrinting) && lasted >= printingTimeout:
		return nil
	case !errors.Is(obstacle, errPrinting) && lasted >= obstacleTimeout:
		return obstacle
	}
	return agent.ErrNotNow
}

// checkText refuses a text that the agent would not get as one message.
func (t *Typist) checkText(text string) error {
	brackets := t.terminal.Brackets()
	isKey := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' && (r != '\r' || !brackets) }
	if index := strings.IndexFunc(text, isKey); index >= 0 {
		return fmt.Errorf("it has the control character %q, which the agent would take for a key; take that out, or pass the text in a file", []rune(text[index:])[0])
	}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if !brackets && len(lines) > 1 && (!t.terminal.Raw() || slices.ContainsFunc(lines, t.profile.isShellCommand)) {
		return errMultiline
	}
	return nil
}
