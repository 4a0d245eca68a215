package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// deltaPace is how often a viewer hears of new text: often enough to look continuous.
const deltaPace = 50 * time.Millisecond

// draft is text that is still being written: a message, a thought or a tool's output.
type draft struct {
	id   string
	kind api.DeltaKind
	text strings.Builder
	cut  int // how many more bytes there were
}

func (d *Controller) draftOf(kind api.DeltaKind, id string) *draft {
	at := slices.IndexFunc(d.drafts, func(t *draft) bool { return t.kind == kind && (id == "" || t.id == id) })
	if at < 0 {
		at, d.drafts = len(d.drafts), append(d.drafts, &draft{id: cmp.Or(id, newID()), kind: kind})
	}
	return d.drafts[at]
}

func (t *draft) write(text string, limit int) {
	room := min(len(text), max(limit-t.text.Len(), 0))
	t.text.WriteString(text[:room])
	t.cut += len(text) - room
}

// Write adds to the message or the thought that the agent is writing. Turning
// from one to the other, or to a tool, finishes it.
func (d *Controller) Write(kind api.DeltaKind, text string) {
	if text == "" {
		return
	}
	d.change(func() {
		if slices.ContainsFunc(d.drafts, func(t *draft) bool { return t.kind != kind && t.kind != api.DeltaTool }) {
			d.flush()
		}
		d.draftOf(kind, "").write(text, api.MaxText)
		d.progress()
	})
}

// Flush finishes the message or the thought, which becomes an event.
func (d *Controller) Flush() { d.change(d.flush) }

func (d *Controller) flush() {
	d.drafts = slices.DeleteFunc(d.drafts, func(t *draft) bool {
		switch text := strings.ToValidUTF8(t.text.String(), "") + cutNote(t.cut); {
		case t.kind == api.DeltaTool:
			return false
		case strings.TrimSpace(text) == "":
		case t.kind == api.DeltaThinking:
			d.record(api.ThinkingCreated{ID: t.id, Text: text})
		default:
			d.record(api.MessageCreated{ID: t.id, Role: api.RoleAssistant, Text: text})
		}
		return true
	})
}

// StartTool notes a tool call, under the agent's own id for it. Until that call
// is finished, starting it again does nothing.
func (d *Controller) StartTool(tool api.ToolStarted) { d.change(func() { d.startTool(tool) }) }

func (d *Controller) startTool(tool api.ToolStarted) {
	if d.tools[tool.ID] != "" {
		return
	}
	d.flush()
	// A model's ids need not be unique beyond its reply.
	d.tools[tool.ID] = newID()
	tool.ID, tool.Title, tool.Input = d.tools[tool.ID], firstLine(cmp.Or(tool.Title, tool.Name)), shorten(tool.Input, maxToolText)
	d.record(tool)
	d.progress()
}

// ShowOutput gives all that a running tool has printed so far.
func (d *Controller) ShowOutput(toolID, output string) {
	d.change(func() {
		if id := d.tools[toolID]; id != "" {
			t := d.draftOf(api.DeltaTool, id)
			t.text.Reset()
			t.text.WriteString(shorten(output, maxToolText))
			d.progress()
		}
	})
}

// FinishTool gives a tool call's result, under the agent's own id for it.
func (d *Controller) FinishTool(result api.ToolFinished) {
	d.change(func() { d.finishTool(result.ID, result) })
}

func (d *Controller) finishTool(toolID string, result api.ToolFinished) {
	result.ID = d.tools[toolID]
	if result.ID == "" {
		return
	}
	delete(d.tools, toolID)
	d.releaseNotes(toolID)
	d.drafts = slices.DeleteFunc(d.drafts, func(t *draft) bool {
		if t.id == result.ID {
			result.Output = cmp.Or(result.Output, t.text.String())
		}
		return t.id == result.ID
	})
	result.Output = shorten(result.Output, maxToolText)
	d.record(result)
	d.progress()
}

// Deltas sends the drafts, and then what is added to them, until ctx ends. A
// slow viewer gets fewer and larger deltas, and holds nothing up.
func (d *Controller) Deltas(ctx context.Context, send func(api.Delta) error) error {
	sent := map[string]string{}
	for {
		var deltas []api.Delta
		err := d.await(ctx, func() bool {
			deltas, sent = d.deltasSince(sent)
			return len(deltas) > 0
		})
		for _, delta := range deltas {
			err = cmp.Or(err, send(delta))
		}
		if err != nil {
			return err
		}
		time.Sleep(deltaPace)
	}
}

func (d *Controller) deltasSince(sent map[string]string) (deltas []api.Delta, now map[string]string) {
	now = make(map[string]string, len(d.drafts))
	for _, t := range d.drafts {
		now[t.id] = t.text.String()
		before := sent[t.id]
		if added, grew := strings.CutPrefix(now[t.id], before); !grew || added != "" {
			deltas = append(deltas, api.Delta{ID: t.id, Kind: t.kind, Text: added, Append: grew && before != ""})
		}
	}
	return deltas, now
}
