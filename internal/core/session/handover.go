package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/andon/andon/api"
)

// What a handover holds, in bytes.
const (
	maxTask    = 16 << 10
	maxStep    = 2 << 10
	maxAccount = 24 << 10
)

// HandoverTypes are the events that a Handover reads.
var HandoverTypes = []string{"message.created", "message.settled", "tool.started", "tool.finished", "turn.finished"}

// Handover tells an agent what another has done up to a checkpoint.
type Handover struct {
	origin    Session
	through   int64
	takenBack []api.Stretch

	first, task string            // the first message that was written, and the first that counts
	unsettled   map[string]string // messages, by id
	tools       map[string]string // unfinished calls, by id
	steps       []string
	size        int
	dropped     int
}

// HandOverAt starts a handover, which must be told the session's events in order.
func (s Session) HandOverAt(at api.Checkpoint) *Handover {
	h := &Handover{origin: s, through: at.Seq, takenBack: at.Conversation.TakenBack, unsettled: map[string]string{}, tools: map[string]string{}}
	if at.Reason == api.BeforeTurn || at.Reason == api.AfterTurn {
		h.through = at.Conversation.Seq
	}
	return h
}

// Tell takes in an event, and reports whether later ones matter.
func (h *Handover) Tell(event api.Event) bool {
	if m, ok := event.Payload.(api.MessageCreated); ok && m.Role == api.RoleUser {
		h.unsettled[m.ID] = clip(m.Text, maxTask)
		h.first = cmp.Or(h.first, h.unsettled[m.ID])
	}
	if event.Seq > h.through {
		return h.first == ""
	}
	if slices.ContainsFunc(h.takenBack, func(gone api.Stretch) bool { return gone.Has(event.Seq) }) {
		return true
	}
	switch e := event.Payload.(type) {
	case api.MessageCreated:
		if e.Role == api.RoleAssistant {
			h.add("The agent said: " + e.Text)
		}
	case api.MessageSettled:
		text := h.unsettled[e.ID]
		switch delete(h.unsettled, e.ID); {
		case e.State == api.MessageFailed:
		case h.origin.IsPlain():
			h.add("The operator entered: " + text)
		case h.task == "":
			h.task = text
		default:
			h.add("The operator said: " + text)
		}
	case api.ToolStarted:
		h.tools[e.ID] = e.Name + " on " + clip(oneLine(e.Title), maxStep/4)
	case api.ToolFinished:
		step := fmt.Sprintf("The agent used %s (%s)", h.tools[e.ID], e.Outcome)
		if delete(h.tools, e.ID); e.Outcome == api.OutcomeFailed {
			step += ": " + clip(e.Output, maxStep/4)
		}
		h.add(step)
	case api.TurnFinished:
		if e.Outcome != api.OutcomeCompleted {
			h.add(strings.TrimSpace(fmt.Sprintf("The turn ended as %s. %s", e.Outcome, e.Error)))
		}
	}
	return true
}

func (h *Handover) add(step string) {
	step = "- " + strings.ReplaceAll(clip(step, maxStep), "\n", "\n  ") + "\n"
	for h.steps, h.size = append(h.steps, step), h.size+len(step); h.size > maxAccount; h.dropped++ {
		h.steps, h.size = h.steps[1:], h.size-len(h.steps[0])
	}
}

// Text gives the first message of the fork, which ends with the operator's own prompt if there is one.
func (h *Handover) Text(prompt string) string {
	task := cmp.Or(h.task, h.first, h.origin.Title)
	if h.origin.IsPlain() {
		task = h.origin.Title
	}
	var text strings.Builder
	fmt.Fprintf(&text, "You are taking over a task from a session of %s. This folder has the files as they were at that point; "+
		"git status and git log show what was changed.\n\n# The task\n\n%s\n\n", h.origin.Agent, task)
	if len(h.steps) > 0 {
		text.WriteString("# What has happened so far\n\n")
		if h.dropped > 0 {
			fmt.Fprintf(&text, "- (%d earlier steps are left out)\n", h.dropped)
		}
		text.WriteString(strings.Join(h.steps, "") + "\n")
	}
	return printable(text.String()) + "# What to do now\n\n" + cmp.Or(prompt, "Go on with the task from here.")
}

// clip takes the middle out of a long text.
func clip(text string, limit int) string {
	if text = strings.TrimSpace(text); len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+" […] "+text[len(text)-limit/2:], "")
}

// printable drops what could drive the terminal that the text is pasted into.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
