package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// Output is the part of a controller that collects the agent's messages, thoughts and tool calls,
// and journals each one when it is complete. Its methods take the agent's own ids for tool calls.
type Output struct {
	c *Controller

	drafts []*draft
	// toolIDs maps the agent's id for an unfinished tool call to its id in the journal.
	// The two ids differ because a model's ids may be unique only within one reply.
	toolIDs map[string]string
}

// draft is text that is still being written: a message, a thought or a tool's output.
type draft struct {
	id       string
	kind     api.DeltaKind
	text     strings.Builder
	cutBytes int // how many bytes did not fit
}

func (d *draft) write(text string, limit int) {
	room := min(len(text), max(limit-d.text.Len(), 0))
	d.text.WriteString(text[:room])
	d.cutBytes += len(text) - room
}

// Write appends to the message or the thought that the agent is writing.
// A message or a thought is finished when the agent switches to the other, or starts a tool.
func (o *Output) Write(kind api.DeltaKind, text string) {
	if text == "" {
		return
	}
	o.c.change(func() {
		if slices.ContainsFunc(o.drafts, func(d *draft) bool { return d.kind != kind && d.kind != api.DeltaTool }) {
			o.flush()
		}
		o.draftOf(kind, "").write(text, api.MaxText)
		o.c.watchdog.progress()
	})
}

// Flush finishes the current message or thought, and journals it.
func (o *Output) Flush() { o.c.change(o.flush) }

// StartTool journals the start of a tool call. Until that call is finished, starting it again does nothing.
func (o *Output) StartTool(tool api.ToolStarted) {
	o.c.change(func() {
		if o.toolIDs[tool.ID] != "" {
			return
		}
		o.flush()
		id := newID()
		o.toolIDs[tool.ID] = id
		tool.ID = id
		tool.Title = firstLine(cmp.Or(tool.Title, tool.Name))
		tool.Input = shorten(tool.Input, maxToolText)
		o.c.record(tool)
		o.c.watchdog.progress()
	})
}

// SetToolOutput replaces the output that a running tool has printed so far.
func (o *Output) SetToolOutput(callID, output string) {
	o.c.change(func() {
		if id := o.toolIDs[callID]; id != "" {
			d := o.draftOf(api.DeltaTool, id)
			d.text.Reset()
			d.text.WriteString(shorten(output, maxToolText))
			o.c.watchdog.progress()
		}
	})
}

// FinishTool journals the result of a tool call.
func (o *Output) FinishTool(result api.ToolFinished) {
	o.c.change(func() { o.finishTool(result.ID, result) })
}

// draftOf returns the draft of this kind and id, and starts one if there is none. An empty id matches any.
func (o *Output) draftOf(kind api.DeltaKind, id string) *draft {
	for _, d := range o.drafts {
		if d.kind == kind && (id == "" || d.id == id) {
			return d
		}
	}
	d := &draft{id: cmp.Or(id, newID()), kind: kind}
	o.drafts = append(o.drafts, d)
	return d
}

func (o *Output) flush() {
	o.drafts = slices.DeleteFunc(o.drafts, func(d *draft) bool {
		if d.kind == api.DeltaTool {
			return false
		}
		text := strings.ToValidUTF8(d.text.String(), "") + cutNote(d.cutBytes)
		switch {
		case strings.TrimSpace(text) == "":
		case d.kind == api.DeltaThinking:
			o.c.record(api.ThinkingCreated{ID: d.id, Text: text})
		default:
			o.c.record(api.MessageCreated{ID: d.id, Role: api.RoleAssistant, Text: text})
		}
		return true
	})
}

func (o *Output) finishTool(callID string, result api.ToolFinished) {
	result.ID = o.toolIDs[callID]
	if result.ID == "" {
		return
	}
	delete(o.toolIDs, callID)
	o.c.Inbox.releaseNotes(callID)
	if index := slices.IndexFunc(o.drafts, func(d *draft) bool { return d.id == result.ID }); index >= 0 {
		result.Output = cmp.Or(result.Output, o.drafts[index].text.String())
		o.drafts = slices.Delete(o.drafts, index, index+1)
	}
	result.Output = shorten(result.Output, maxToolText)
	o.c.record(result)
	o.c.watchdog.progress()
}

func (o *Output) cancelTools() {
	for callID := range o.toolIDs {
		o.finishTool(callID, api.ToolFinished{Outcome: api.OutcomeCancelled})
	}
}
