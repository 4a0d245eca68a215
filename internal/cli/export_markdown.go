package cli

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/api"
)

// transcript writes a session's events as Markdown, in the order in which the agent met them.
type transcript struct {
	out     *stickyWriter
	agent   string
	speaker string
	queued  []api.MessageCreated
	numbers map[string]int // of checkpoints, by id
}

func (a *app) exportConversation(ctx context.Context, id string, to io.Writer) error {
	t := &transcript{out: &stickyWriter{Writer: to}, numbers: map[string]int{}}
	types := []string{"session", "message", "thinking", "tool", "escalation", "turn", "checkpoint", "rewind"}
	err := a.eachEvent(ctx, api.EventQuery{SessionID: id, Types: types}, func(event api.Event) error {
		t.add(event)
		return t.out.err
	})
	if err != nil {
		return err
	}
	for _, message := range t.queued {
		t.said("User", quoted(message.Text))
		t.note("Still queued", "")
	}
	return t.out.err
}

func (t *transcript) add(event api.Event) {
	switch p := event.Payload.(type) {
	case api.SessionCreated:
		t.agent = p.Agent
		t.block(fmt.Sprintf("# %s\n\nSession `%s`, with %s, started %s.", literal(p.Title), event.SessionID, literal(p.Agent), timeText(event.Time)))
	case api.MessageCreated:
		if p.Role == api.RoleUser {
			t.queued = append(t.queued, p)
		} else {
			t.said(t.agent, contained(p.Text))
		}
	case api.MessageSettled:
		t.settle(p)
	case api.ThinkingCreated:
		t.said(t.agent, "*Thought:*\n\n"+quoted(p.Text))
	case api.ToolStarted:
		t.said(t.agent, "**"+literal(p.Name)+"**\n\n"+fenced("", p.Title))
	case api.ToolFinished:
		t.result(p)
	default:
		t.aside(event.Payload)
	}
}

func (t *transcript) aside(payload api.Payload) {
	switch p := payload.(type) {
	case api.EscalationOpened:
		t.note(p.Title, "")
		if p.ToolID == "" && p.Detail != "" && p.Detail != p.Title {
			t.block(fenced("", p.Detail))
		}
	case api.EscalationClosed:
		if p.Answer != nil {
			t.note(map[api.Decision]string{api.Approve: "Approved", api.Deny: "Denied", api.Reply: "Answered"}[p.Answer.Decision], p.Answer.Text)
		}
	case api.TurnFinished:
		if p.Outcome != api.OutcomeCompleted {
			t.note("Turn "+string(p.Outcome), p.Error)
		}
	case api.CheckpointCreated:
		t.numbers[p.ID] = p.Number
		t.note(fmt.Sprint("Checkpoint ", p.Number), "")
	case api.Rewound:
		what := "files"
		if p.Conversation {
			what = "files and the conversation"
		}
		t.note(fmt.Sprintf("The %s were rewound to checkpoint %d", what, t.numbers[p.Checkpoint]), "")
	case api.SessionEnded:
		t.note("The session ended: "+string(p.Reason), p.Error)
	}
}

func (t *transcript) settle(fate api.MessageSettled) {
	at := slices.IndexFunc(t.queued, func(m api.MessageCreated) bool { return m.ID == fate.ID })
	if at < 0 {
		return
	}
	t.said("User", quoted(t.queued[at].Text))
	t.queued = slices.Delete(t.queued, at, at+1)
	if fate.State != api.MessageDelivered {
		t.note("Delivery "+string(fate.State), fate.Error)
	}
}

func (t *transcript) result(p api.ToolFinished) {
	if p.Outcome != api.OutcomeCompleted {
		t.note("Tool "+string(p.Outcome), "")
	}
	if strings.TrimSpace(p.Output) != "" {
		t.block(fenced("text", p.Output))
	}
	for _, edit := range p.Edits {
		t.block(fenced("diff", edit.Patch))
	}
}

func (t *transcript) said(speaker, text string) {
	if speaker != t.speaker {
		t.speaker = speaker
		t.block("## " + literal(speaker))
	}
	t.block(text)
}

func (t *transcript) note(what, why string) {
	if why != "" {
		what += ": " + why
	}
	t.block("*" + literal(what) + "*")
}

func (t *transcript) block(text string) {
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i, cell := range cells {
			cells[i] = harmless(cell)
		}
		fmt.Fprintln(t.out, strings.Join(cells, "\t"))
	}
	fmt.Fprintln(t.out)
}

var (
	markup    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[\\\\`*_<\\[\\]&~]") })
	backticks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`+") })
	fenceLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)^ {0,3}(```|~~~)") })
)

// literal makes one line that shows as the text that it is.
func literal(text string) string {
	return markup().ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}

func quoted(text string) string {
	return "> " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n> ")
}

// contained keeps a reply that leaves a fence open from swallowing all that follows.
func contained(text string) string {
	if len(fenceLine().FindAllString(text, -1))%2 == 1 {
		return quoted(text)
	}
	return text
}

func fenced(language, text string) string {
	fence := "```"
	for _, run := range backticks().FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
