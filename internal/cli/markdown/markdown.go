// Package markdown writes a session's conversation as Markdown, for `andon export`. Start at Transcript.
package markdown

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/render"
)

// EventTypes returns the types of event that a transcript shows, for use in a query.
func EventTypes() []string {
	return []string{"session", "message", "thinking", "tool", "escalation", "turn", "checkpoint", "rewind"}
}

// Transcript writes a session's events as Markdown, in the order in which the agent saw them.
type Transcript struct {
	out io.Writer
	err error // the first write error; nothing is written after it

	agent             string
	speaker           string               // who the last heading names
	queued            []api.MessageCreated // the user's messages that have not been delivered yet
	checkpointNumbers map[string]int       // by checkpoint id
}

// NewTranscript returns a transcript that writes to out.
func NewTranscript(out io.Writer) *Transcript {
	return &Transcript{out: out, checkpointNumbers: map[string]int{}}
}

// Finish writes the messages that are still queued. Call it after the last event.
func (t *Transcript) Finish() error {
	for _, message := range t.queued {
		t.writeMessage("User", blockQuote(message.Text))
		t.writeNote("Still queued", "")
	}
	return t.err
}

// Add writes one event. A user's message is held back until it has been delivered or has failed.
func (t *Transcript) Add(event api.Event) error {
	switch p := event.Payload.(type) {
	case api.SessionCreated:
		t.agent = p.Agent
		t.writeBlock(fmt.Sprintf("# %s\n\nSession `%s`, with %s, started %s.", escapeInline(p.Title), event.SessionID, escapeInline(p.Agent), render.Time(event.Time)))
	case api.MessageCreated:
		if p.Role == api.RoleUser {
			t.queued = append(t.queued, p)
		} else {
			t.writeMessage(t.agent, quoteIfFenceOpen(p.Text))
		}
	case api.MessageSettled:
		t.addSettled(p)
	case api.ThinkingCreated:
		t.writeMessage(t.agent, "*Thought:*\n\n"+blockQuote(p.Text))
	case api.ToolStarted:
		t.writeMessage(t.agent, "**"+escapeInline(p.Name)+"**\n\n"+fencedBlock("", p.Title))
	case api.ToolFinished:
		t.addToolResult(p)
	default:
		t.addNote(event.Payload)
	}
	return t.err
}

func (t *Transcript) addNote(payload api.Payload) {
	switch p := payload.(type) {
	case api.EscalationOpened:
		t.writeNote(p.Title, "")
		if p.ToolID == "" && p.Detail != "" && p.Detail != p.Title {
			t.writeBlock(fencedBlock("", p.Detail))
		}
	case api.EscalationClosed:
		if p.Answer != nil {
			t.writeNote(map[api.Decision]string{api.Approve: "Approved", api.Deny: "Denied", api.Reply: "Answered"}[p.Answer.Decision], p.Answer.Text)
		}
	case api.TurnFinished:
		if p.Outcome != api.OutcomeCompleted {
			t.writeNote("Turn "+string(p.Outcome), p.Error)
		}
	case api.CheckpointCreated:
		t.checkpointNumbers[p.ID] = p.Number
		t.writeNote(fmt.Sprint("Checkpoint ", p.Number), "")
	case api.Rewound:
		what := "files"
		if p.Conversation {
			what = "files and the conversation"
		}
		t.writeNote(fmt.Sprintf("The %s were rewound to checkpoint %d", what, t.checkpointNumbers[p.Checkpoint]), "")
	case api.SessionEnded:
		t.writeNote("The session ended: "+string(p.Reason), p.Error)
	}
}

func (t *Transcript) addSettled(settled api.MessageSettled) {
	at := slices.IndexFunc(t.queued, func(m api.MessageCreated) bool { return m.ID == settled.ID })
	if at < 0 {
		return
	}
	t.writeMessage("User", blockQuote(t.queued[at].Text))
	t.queued = slices.Delete(t.queued, at, at+1)
	if settled.State != api.MessageDelivered {
		t.writeNote("Delivery "+string(settled.State), settled.Error)
	}
}

func (t *Transcript) addToolResult(p api.ToolFinished) {
	if p.Outcome != api.OutcomeCompleted {
		t.writeNote("Tool "+string(p.Outcome), "")
	}
	if strings.TrimSpace(p.Output) != "" {
		t.writeBlock(fencedBlock("text", p.Output))
	}
	for _, edit := range p.Edits {
		t.writeBlock(fencedBlock("diff", edit.Patch))
	}
}

func (t *Transcript) writeMessage(speaker, text string) {
	if speaker != t.speaker {
		t.speaker = speaker
		t.writeBlock("## " + escapeInline(speaker))
	}
	t.writeBlock(text)
}

func (t *Transcript) writeNote(what, why string) {
	if why != "" {
		what += ": " + why
	}
	t.writeBlock("*" + escapeInline(what) + "*")
}

func (t *Transcript) writeBlock(text string) {
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i, cell := range cells {
			cells[i] = render.Escape(cell)
		}
		t.writeLine(strings.Join(cells, "\t"))
	}
	t.writeLine("")
}

func (t *Transcript) writeLine(line string) {
	if t.err == nil {
		_, t.err = fmt.Fprintln(t.out, line)
	}
}

var (
	markup    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[\\\\`*_<\\[\\]&~]") })
	backticks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`+") })
	fenceLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)^ {0,3}(```|~~~)") })
)

// escapeInline returns text on one line, with Markdown's special characters escaped.
func escapeInline(text string) string {
	return markup().ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}

func blockQuote(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n> ")
}

// quoteIfFenceOpen quotes a reply that leaves a code fence open, so that the fence does not swallow the rest of
// the file.
func quoteIfFenceOpen(text string) string {
	if len(fenceLine().FindAllString(text, -1))%2 == 1 {
		return blockQuote(text)
	}
	return text
}

// fencedBlock returns text in a code fence that is longer than any run of backticks in it.
func fencedBlock(language, text string) string {
	fence := "```"
	for _, run := range backticks().FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
