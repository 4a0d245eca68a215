package agent

import (
	"maps"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// The note of an approval arrives as a steering message. Only Pi can take that
// while the approved tool runs. Steering an ACP agent would cancel the tool, and
// an agent with hooks can be given the note sooner, with the tool's result. So for
// those the note waits for the tool, or at most for the end of the turn.

func (d *Controller) holdNote(to api.AnswerTo, callID string) {
	if to.Decision == api.Approve && to.Text != "" && d.inTurn && !d.steersDuringTools {
		d.notes[api.NoteID(to.EscalationID)] = callID
	}
}

func (d *Controller) releaseNotes(callID string) {
	maps.DeleteFunc(d.notes, func(_, heldFor string) bool { return heldFor == callID })
}

// TakeNotes returns the notes that wait for a tool call, and counts them as delivered.
func (d *Controller) TakeNotes(callID string) string {
	var texts []string
	d.change(func() {
		d.inbox.waiting = slices.DeleteFunc(d.inbox.waiting, func(message api.Delivery) bool {
			if heldFor, held := d.notes[message.MessageID]; !held || heldFor != callID {
				return false
			}
			texts = append(texts, message.Text)
			d.record(api.MessageSettled{ID: message.MessageID, State: api.MessageDelivered})
			return true
		})
		d.releaseNotes(callID)
	})
	return strings.Join(texts, "\n\n")
}
