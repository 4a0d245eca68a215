package hooks

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
)

const (
	// pollInterval is how often the tracker is checked for the result of a message or a cancel.
	pollInterval = 50 * time.Millisecond
	// A slash command that starts no turn counts as delivered after commandSettleTime, if the agent is then
	// silent or occupied. If its screen keeps changing, the command counts as delivered after commandTimeout.
	commandSettleTime = 1500 * time.Millisecond
	commandTimeout    = 10 * time.Second
	// submitTimeout is how long an agent at its prompt may take to run the UserPromptSubmit hook.
	submitTimeout = TimeoutSeconds * time.Second
	// maxQueuedSteers bounds the memory for steering messages that an agent never submits.
	maxQueuedSteers = 32
)

// delivery is the message being delivered. The tracker's lock guards it.
type delivery struct {
	command   string // such as "/compact", if the message is entered as a slash command
	submitted bool   // the UserPromptSubmit hook has reported it
	settled   bool
	err       error
}

// Deliver enters a message, and returns once it is known whether the agent accepted it.
func (d *driver) Deliver(ctx context.Context, message api.Delivery) error {
	command, text, err := d.prepareText(message)
	if err != nil {
		return err
	}
	message.Text = text
	if exitCommand().MatchString(command) {
		d.controller.Inbox.ExpectExit(message.MessageID)
	}
	sending := &delivery{command: command}
	d.setDelivery(sending)
	defer d.setDelivery(nil)

	err = d.Typist.Deliver(ctx, message)
	if errors.Is(err, agent.ErrNotNow) {
		return err
	}
	if err == nil {
		err = d.awaitResult(ctx, sending, text)
	}
	if command != "" && (err != nil || !d.isSettled(sending)) && d.showsUnknownCommand(ctx, command) {
		d.unknownCommandID = message.MessageID // The next attempt enters it as prose.
		return agent.ErrNotNow
	}
	if err == nil && command != "" {
		d.controller.Inbox.MarkDeliveredAsCommand()
	}
	return err
}

// prepareText returns the text to type for a message and, if the agent will run that as a slash command, the command.
// Prose that only looks like a command is escaped. The error is agent.ErrNotNow if the message must wait.
func (d *driver) prepareText(message api.Delivery) (command, text string, err error) {
	text = message.Text
	command = strings.TrimSpace(slashCommand().FindString(text))
	steers := !d.controller.IsAtPrompt()
	hasMoreWords := strings.TrimSpace(text) != command
	if !hasMoreWords {
		text = command + d.profile.CommandEnd
	}
	switch {
	case exitWord().MatchString(text):
		return "", "`" + strings.TrimSpace(text) + "`", nil
	case command == "":
	case d.unknownCommandID == message.MessageID:
		return "", " " + text, nil
	case isProse(text, d.tracker.dialect), steers && hasMoreWords && !commandWithArguments().MatchString(command):
		// A leading space does not stop every agent from running a command that it has, so the word is quoted.
		return "", "`" + command + "`" + strings.TrimPrefix(text, command), nil
	case steers:
		return "", "", agent.ErrNotNow // The agent would queue the command, and never report whether it ran.
	}
	return command, text, nil
}

func (d *driver) setDelivery(sending *delivery) {
	t := d.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Prompts.delivery = sending
	t.HadInputSinceCancel = t.HadInputSinceCancel || sending != nil
}

func (d *driver) isSettled(sending *delivery) bool {
	d.tracker.mu.Lock()
	defer d.tracker.mu.Unlock()
	return sending.settled
}

// awaitResult waits until it is known whether the agent accepted a message that has been entered.
// A cancel ends the wait only after submitTimeout, because the agent may have the message anyway.
func (d *driver) awaitResult(ctx context.Context, sending *delivery, text string) error {
	enteredAt := time.Now()
	for {
		known, err := d.checkResult(sending, text, time.Since(enteredAt))
		if known {
			return err
		}
		if ctx.Err() != nil && time.Since(enteredAt) > submitTimeout {
			return agent.ErrUncertain
		}
		time.Sleep(pollInterval)
	}
}

func (d *driver) checkResult(sending *delivery, text string, waited time.Duration) (known bool, err error) {
	t := d.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case sending.settled:
		return true, sending.err
	case sending.submitted:
		return false, nil
	case sending.command != "":
		return waited >= commandTimeout || waited >= commandSettleTime && (t.Turn.Occupied || d.Silence() >= commandSettleTime), nil
	case t.Turn.Replying && d.profile.QueuesSteers:
		dropped := max(0, len(t.Prompts.queuedSteers)-maxQueuedSteers)
		t.Prompts.queuedSteers = append(t.Prompts.queuedSteers[dropped:], tty.WithoutSpace(text))
		return true, nil
	case !d.controller.ReportsTurns(): // The agent does not run the hooks, so no confirmation will come.
		return true, nil
	case waited >= submitTimeout && !t.Turn.Occupied:
		return true, fmt.Errorf("%w: the agent did not report it as a prompt", agent.ErrUncertain)
	}
	return false, nil
}

// showsUnknownCommand reports whether the screen says that the agent has no such command.
func (d *driver) showsUnknownCommand(ctx context.Context, command string) bool {
	view, err := d.ReadScreen(context.WithoutCancel(ctx))
	if err != nil {
		return false
	}
	for _, notice := range unknownCommandNotice().FindAllStringSubmatch(view.Text(), -1) {
		if "/"+notice[1] == command {
			return true
		}
	}
	return false
}
