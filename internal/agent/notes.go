package agent

import (
	"maps"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// A user can add a note to an approval. The note reaches the inbox as a steering message, and for most agents
// it should not be delivered while the approved tool runs. Steering an ACP agent cancels the tool. An agent
// with hooks gets the note sooner if it is added to the tool's result. So unless the definition has
// SteersDuringTools, the inbox holds the note until the tool finishes or the turn ends.

// TakeNotes returns the text of the notes that are held for a tool call, and settles them as delivered.
func (in *Inbox) TakeNotes(callID string) string {
	var texts []string
	in.c.change(func() {
		in.waiting = slices.DeleteFunc(in.waiting, func(message api.Delivery) bool {
			if heldFor, held := in.heldNotes[message.MessageID]; !held || heldFor != callID {
				return false
			}
			texts = append(texts, message.Text)
			in.c.record(api.MessageSettled{ID: message.MessageID, State: api.MessageDelivered})
			return true
		})
		in.releaseNotes(callID)
	})
	return strings.Join(texts, "\n\n")
}

func (in *Inbox) holdNote(answer api.AnswerTo, callID string) {
	if answer.Decision == api.Approve && answer.Text != "" && in.c.Turn.open && !in.steersDuringTools {
		in.heldNotes[api.NoteID(answer.EscalationID)] = callID
	}
}

// releaseNotes lets the notes for a tool call be delivered like any other steering message.
func (in *Inbox) releaseNotes(callID string) {
	maps.DeleteFunc(in.heldNotes, func(_, heldFor string) bool { return heldFor == callID })
}

func (in *Inbox) releaseAllNotes() { clear(in.heldNotes) }
