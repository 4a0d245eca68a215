package hooks

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// verdictLimit outlasts the time that the agents give a UserPromptSubmit hook.
const verdictLimit = 70 * time.Second

// prompt is a text that the agent's hooks are looking at. Ours is not the only
// one, so it counts only when the transcript or a later hook shows that it passed.
type prompt struct {
	id, text  string
	submitted time.Time
	steers    bool      // it joins a reply that is under way
	logged    bool      // it is in the transcript, whose next lines may still say that a hook stopped it
	automatic bool      // the agent gave it to itself
	typed     bool      // a human gave it in the terminal
	cancelled bool      // a cancel came after it
	delivery  *delivery // if it is the message in hand
}

// automaticPrompt matches what Claude submits when a task ends or another agent writes to it.
var automaticPrompt = lazyregexp.New(`^<(task-notification|teammate-message|cross-session-message|agent-message|channel|system-reminder)[ >]`)

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// submit takes in a UserPromptSubmit hook.
func (d *Driver) submit(e event) {
	d.acceptPrompt()
	p := &prompt{id: e.promptID(), text: e.Prompt, submitted: time.Now()}
	p.steers = d.turn.replying && p.id == d.turn.id
	earlierSteers := len(d.queuedSteers)
	d.queuedSteers = slices.DeleteFunc(d.queuedSteers, func(text string) bool { return strings.Contains(squeeze(p.text), text) })
	switch {
	case automaticPrompt().MatchString(p.text):
		p.automatic = true
	case len(d.queuedSteers) < earlierSteers:
	case d.delivery != nil && !d.delivery.submitted && d.desk.IsEntering():
		p.delivery, d.delivery.submitted = d.delivery, true
	case slices.Contains(d.timerPrompts, p.text), len(d.timerPrompts) > 0 && !d.keyPressed: // A timer may reword its prompt.
		p.automatic = true
	default:
		p.typed = true
	}
	if p.automatic && p.steers {
		return
	}
	d.prompt, d.attempt = p, 0
	if !p.automatic {
		d.keyPressed = false
		d.Submitted()
	}
	if p.id == "" { // The transcript of an agent this old can't be matched with it.
		d.acceptPrompt()
	}
}

// acceptPrompt notes that the submitted prompt, if there is one, has passed the hooks.
func (d *Driver) acceptPrompt() {
	p := d.prompt
	if p == nil {
		return
	}
	d.prompt = nil
	switch {
	case p.typed && strings.TrimSpace(p.text) != "":
		d.desk.RecordTyped(p.text)
	case p.delivery != nil && p.delivery == d.delivery:
		d.settleDelivery()
	}
	d.turn.cutShort = d.turn.cutShort && p.automatic
	d.turn.cancelled = d.turn.cancelled && (p.automatic || p.cancelled)
	if !p.steers {
		d.turn.beginReply(p.id)
	}
}

func (d *Driver) acceptLoggedPrompt() {
	if d.prompt != nil && d.prompt.logged {
		d.acceptPrompt()
	}
}

var errInterrupted = errors.New("the agent was interrupted before it took it")

// blockPrompt notes that one of the user's hooks has refused the submitted prompt.
func (d *Driver) blockPrompt(reason string) {
	d.refusePrompt(fmt.Errorf("one of the agent's UserPromptSubmit hooks blocked it: %s", reason))
}

func (d *Driver) refusePrompt(why error) {
	p := d.prompt
	if p == nil {
		return
	}
	d.prompt = nil
	switch {
	case p.delivery != nil:
		p.delivery.settled, p.delivery.err = true, why
		d.Refused()
	case !p.typed && !p.automatic:
		d.desk.Warn("a steering message did not reach the model: %v", why)
	}
}

// continueReply takes in a sign that the agent is at work on the prompt with this id.
func (d *Driver) continueReply(id string) {
	if d.prompt != nil && !d.prompt.steers {
		d.acceptPrompt()
	}
	if d.turn.knows(id) {
		return
	}
	// Some commands start a reply with no prompt, such as Codex's /review.
	if d.delivery != nil && d.delivery.command != "" && d.desk.IsEntering() {
		d.settleDelivery()
		d.turn.cancelled = false
	}
	d.turn.beginReply(id)
}
