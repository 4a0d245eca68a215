package hooks

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/agent/protocol/tty"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// promptHooksTimeout is longer than the time that agents give a UserPromptSubmit hook.
// A prompt that has not been refused by then has been accepted.
const promptHooksTimeout = 70 * time.Second

var errInterrupted = errors.New("the agent was interrupted before it took it")

var automaticPrompt = lazyregexp.New(`^<(task-notification|teammate-message|cross-session-message|agent-message|channel|system-reminder)[ >]`)

// IsAutomatic reports whether a prompt is one that the agent submits to itself, when a task ends or another agent writes to it.
func IsAutomatic(prompt string) bool { return automaticPrompt().MatchString(prompt) }

// Prompt is a text that the agent has submitted to its UserPromptSubmit hooks. The user's own hooks
// may still block it, so it counts only when the transcript or a later hook shows that it was accepted.
type Prompt struct {
	ID string
	// Steers is true if the prompt joins a reply that is in progress.
	Steers bool
	// Logged is true if the transcript has the prompt. The lines that follow may still say that a hook blocked it.
	Logged bool

	text        string
	submittedAt time.Time
	automatic   bool      // the agent submitted it to itself
	typed       bool      // a human typed it in the terminal
	cancelled   bool      // a cancel came after it
	delivery    *delivery // set if it is the message being delivered
}

// Prompts follows each prompt from its submission until it is accepted or refused, and works out who sent it.
type Prompts struct {
	tracker *Tracker

	// Pending is the prompt that the agent's hooks are examining, if there is one.
	Pending *Prompt
	// TimerPrompts are the prompts of the timers that the last Stop hook listed.
	TimerPrompts []string

	delivery     *delivery // the message being delivered, if there is one
	queuedSteers []string  // steering messages that the agent has not submitted yet, without their white space
	keyPressed   bool      // a human has pressed a key since the last prompt
}

// submit applies a UserPromptSubmit hook.
func (ps *Prompts) submit(e Event) {
	t := ps.tracker
	ps.Accept()
	p := &Prompt{ID: e.promptID(), text: e.Prompt, submittedAt: time.Now()}
	p.Steers = t.Turn.Replying && p.ID == t.Turn.PromptID
	queuedBefore := len(ps.queuedSteers)
	ps.queuedSteers = slices.DeleteFunc(ps.queuedSteers, func(text string) bool { return strings.Contains(tty.WithoutSpace(p.text), text) })
	switch {
	case IsAutomatic(p.text):
		p.automatic = true
	case len(ps.queuedSteers) < queuedBefore: // It is a steering message that has been settled already.
	case ps.delivery != nil && !ps.delivery.submitted && t.Controller.Inbox.IsEntering():
		p.delivery = ps.delivery
		ps.delivery.submitted = true
	case slices.Contains(ps.TimerPrompts, p.text), len(ps.TimerPrompts) > 0 && !ps.keyPressed: // A timer may reword its prompt.
		p.automatic = true
	default:
		p.typed = true
	}
	if p.automatic && p.Steers {
		return
	}
	ps.Pending = p
	t.retryAttempt = 0
	if !p.automatic {
		ps.keyPressed = false
		t.typist.Submitted()
	}
	if p.ID == "" { // An old version of the agent sends no id, so the transcript could never confirm the prompt.
		ps.Accept()
	}
}

// Accept notes that the pending prompt, if there is one, has passed the hooks.
func (ps *Prompts) Accept() {
	p := ps.Pending
	if p == nil {
		return
	}
	ps.Pending = nil
	switch {
	case p.typed && strings.TrimSpace(p.text) != "":
		ps.tracker.Controller.Inbox.RecordTyped(p.text)
	case p.delivery != nil && p.delivery == ps.delivery:
		ps.settleDelivery()
	}
	turn := &ps.tracker.Turn
	turn.CutShort = turn.CutShort && p.automatic
	turn.Cancelled = turn.Cancelled && (p.automatic || p.cancelled)
	if !p.Steers {
		turn.BeginReply(p.ID)
	}
}

// AcceptIfLogged accepts the pending prompt if the transcript has it.
func (ps *Prompts) AcceptIfLogged() {
	if ps.Pending != nil && ps.Pending.Logged {
		ps.Accept()
	}
}

func (ps *Prompts) acceptIfOverdue() {
	if ps.Pending != nil && time.Since(ps.Pending.submittedAt) > promptHooksTimeout {
		ps.Accept()
	}
}

// Block notes that one of the user's hooks has refused the pending prompt.
func (ps *Prompts) Block(reason string) {
	ps.refuse(fmt.Errorf("one of the agent's UserPromptSubmit hooks blocked it: %s", reason))
}

// Interrupt notes that the agent was interrupted before it accepted the pending prompt, if there is one.
func (ps *Prompts) Interrupt() { ps.refuse(errInterrupted) }

func (ps *Prompts) refuse(reason error) {
	p := ps.Pending
	if p == nil {
		return
	}
	ps.Pending = nil
	switch {
	case p.delivery != nil:
		p.delivery.settled = true
		p.delivery.err = reason
		ps.tracker.typist.Refused()
	case !p.typed && !p.automatic:
		ps.tracker.Controller.Warn("a steering message did not reach the model: %v", reason)
	}
}

func (ps *Prompts) settleDelivery() {
	ps.delivery.settled = true
	ps.tracker.Controller.Inbox.MarkDelivered()
}
