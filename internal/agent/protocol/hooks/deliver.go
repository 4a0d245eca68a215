package hooks

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

const (
	verdictPoll = 50 * time.Millisecond
	// commandSettles is how long an agent must be silent, or busy with no prompt, after a command that starts no turn.
	commandSettles = 1500 * time.Millisecond
	// submitLimit is how long an agent at its prompt may take to run our hook.
	submitLimit = hookTimeout * time.Second
	// commandLimit ends the wait for a command whose screen never settles.
	commandLimit = 10 * time.Second
	// queuedSteersKept bounds the texts of steering messages that an agent never submitted.
	queuedSteersKept = 32
)

var (
	slashCommand = lazyregexp.New(`^/[\w:-]+(\s|$)`)
	takesWords   = lazyregexp.New(`^/(add-dir|btw|compact|effort|goal|loop|model|plan|rename|resume|review)$`)
	// proseAfterCommand matches a built-in command with more words than it takes, as in "/login is broken".
	proseAfterCommand = lazyregexp.New(`^/(agents|apps|clear|context|cost|diff|doctor|exit|help|hooks|ide|init|keybindings|login|logout|memory|` +
		`new|permissions|quit|release-notes|reset|rewind|settings|skills|stats|status|tasks|upgrade|usage|vim)\s+\S|` +
		`^/(add-dir|config|copy|effort|export|fast|model|resume|theme)\s+[^\s=]+\s+\S`)
	// withSubcommand matches a command that takes a subcommand, with two or more words after it.
	withSubcommand = lazyregexp.New(`^/(mcp|plugins?|sandbox)\s+(\S+)\s+\S`)
	subcommand     = lazyregexp.New(`^(-.*|add|configure|disable|enable|exclude|i|install|list|login|logout|market|marketplace|` +
		`reconnect|remove|uninstall|update|validate)$`)
	// exitWord matches a message that would end the agent, though it has no slash.
	exitWord    = lazyregexp.New(`^\s*(exit|quit|:w?q!?)\s*$`)
	exitCommand = lazyregexp.New(`^/(exit|quit)$`)
)

// isProse reports whether a text starts with a built-in command that can't take the words after it.
func (d *Driver) isProse(text string) bool {
	if match := withSubcommand().FindStringSubmatch(text); match != nil {
		return !subcommand().MatchString(match[2])
	}
	return proseAfterCommand().MatchString(text) || d.dialect.isProse(text)
}

var (
	proseAfterClaudeCommand = lazyregexp.New(`^/(changelog|focus|list-agents|mobile|powerup|radio|recap|stickers|terminal-setup|workflows)\s+\S|` +
		`^/(autocompact|branch|cd|color|output-style|tui)\s+\S+\s+\S`)
	// Codex itself takes a command that has no arguments for text, if words follow it.
	proseAfterCodexCommand = lazyregexp.New(`^/(cd|fork|keymap|pets|raw|tui|voice)\s+\S+\s+\S`)
)

func (*claude) isProse(text string) bool { return proseAfterClaudeCommand().MatchString(text) }

func (codex) isProse(text string) bool { return proseAfterCodexCommand().MatchString(text) }

// delivery is the message that is being handed over. The driver's lock guards it.
type delivery struct {
	command   string // such as "/compact", if it is entered as one
	submitted bool   // the UserPromptSubmit hook has seen it
	settled   bool
	err       error
}

func (d *Driver) settleDelivery() {
	d.delivery.settled = true
	d.desk.Delivered()
}

// Deliver enters a message, and returns once it is known what the agent made of it.
func (d *Driver) Deliver(ctx context.Context, message api.Delivery) error {
	sending := &delivery{command: strings.TrimSpace(slashCommand().FindString(message.Text))}
	steers := !d.desk.IsAtPrompt()
	hasWords := strings.TrimSpace(message.Text) != sending.command
	if !hasWords {
		message.Text = sending.command + d.commandEnd
	}
	switch {
	case exitWord().MatchString(message.Text):
		message.Text = "`" + strings.TrimSpace(message.Text) + "`"
	case sending.command == "":
	case d.notACommand == message.MessageID:
		sending.command, message.Text = "", " "+message.Text
	case d.isProse(message.Text), steers && hasWords && !takesWords().MatchString(sending.command):
		// Claude runs a command that it has even after a space, so the word is quoted.
		sending.command, message.Text = "", "`"+sending.command+"`"+strings.TrimPrefix(message.Text, sending.command)
	case steers:
		return agent.ErrNotNow // The agent would hold a command, and tell nothing of its fate.
	}
	if exitCommand().MatchString(sending.command) {
		d.desk.ExpectExit(message.MessageID)
	}
	d.setDelivery(sending)
	defer d.setDelivery(nil)

	err := d.Courier.Deliver(ctx, message)
	if errors.Is(err, agent.ErrNotNow) {
		return err
	}
	if err == nil {
		err = d.awaitVerdict(ctx, sending, message.Text)
	}
	if sending.command != "" && (err != nil || !d.isSettled(sending)) && d.showsUnknown(ctx, sending.command) {
		d.notACommand = message.MessageID
		return agent.ErrNotNow
	}
	if err == nil && sending.command != "" {
		d.desk.DeliveredAsCommand()
	}
	return err
}

func (d *Driver) setDelivery(sending *delivery) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.delivery = sending
	d.addressed = d.addressed || sending != nil
}

func (d *Driver) isSettled(sending *delivery) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return sending.settled
}

func (d *Driver) awaitVerdict(ctx context.Context, sending *delivery, text string) error {
	entered := time.Now()
	// A cancel must not cut this short, since the agent may have the message all the same.
	for ; ; time.Sleep(verdictPoll) {
		done, err := d.verdict(sending, text, time.Since(entered))
		if done {
			return err
		}
		if ctx.Err() != nil && time.Since(entered) > submitLimit {
			return agent.ErrUncertain
		}
	}
}

// verdict reports whether the fate of an entered message is known.
func (d *Driver) verdict(sending *delivery, text string, waited time.Duration) (done bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case sending.settled:
		return true, sending.err
	case sending.submitted:
		return false, nil
	case sending.command != "":
		return waited >= commandLimit || waited >= commandSettles && (d.turn.aside || d.Silence() >= commandSettles), nil
	case d.turn.replying && d.queuesSteers:
		d.queuedSteers = append(d.queuedSteers[max(0, len(d.queuedSteers)-queuedSteersKept):], squeeze(text))
		return true, nil
	case !d.desk.Reports(): // It does not run our hooks.
		return true, nil
	case waited >= submitLimit && !d.turn.aside:
		return true, fmt.Errorf("%w: the agent did not report it as a prompt", agent.ErrUncertain)
	}
	return false, nil
}

// showsUnknown reports whether the agent says that it has no such command.
func (d *Driver) showsUnknown(ctx context.Context, command string) bool {
	view, err := d.Look(context.WithoutCancel(ctx))
	if err != nil {
		return false
	}
	for _, notice := range unknownCommand().FindAllStringSubmatch(view.Text(), -1) {
		if "/"+notice[1] == command {
			return true
		}
	}
	return false
}

var unknownCommand = lazyregexp.New(`(?:Unknown (?:slash )?(?:command|skill): |Unrecognized command ')/?([\w:-]+)`)
