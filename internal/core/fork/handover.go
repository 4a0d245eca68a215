package fork

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// The size limits of the parts of a handover, in bytes.
const (
	maxTask  = 16 << 10
	maxStep  = 2 << 10
	maxSteps = 24 << 10
	maxQuote = maxStep / 4 // a tool's title or output that is quoted in a step
	// Questions and plans have their own limit, so that later steps never push them out.
	maxDecision  = 16 << 10
	maxDecisions = 32 << 10
)

// sandboxWorktree is where an agent in a sandbox sees its worktree.
const sandboxWorktree = "/andon/work"

// HandoverEvents are the types of the events that a Handover reads.
var HandoverEvents = []string{
	"message.created", "message.settled", "tool.started", "tool.finished", "turn.finished",
	"escalation.opened", "escalation.closed", "plan.updated",
}

// Handover writes a summary of what a session did up to a checkpoint. It becomes
// the first message of a fork whose agent can't load the origin's conversation.
type Handover struct {
	origin    session.Session
	lastSeq   int64 // later events are not part of the checkpoint
	takenBack []api.Stretch

	firstMessage string                 // the first message that the user wrote
	task         string                 // the first of the user's messages that reached the agent
	unsettled    map[string]string      // the text of each message that is not settled, by id
	tools        map[string]string      // unfinished calls, by id
	requests     map[string]api.Request // open approvals and questions, by id
	steps        boundedList
	decisions    boundedList
	todo         []api.PlanStep
}

// boundedList is a Markdown list that drops its oldest items to stay under a size.
type boundedList struct {
	maxItem, maxSize int

	items         []string
	size, dropped int
}

func (l *boundedList) add(item string) {
	item = "- " + strings.ReplaceAll(clip(item, l.maxItem), "\n", "\n  ") + "\n"
	l.items = append(l.items, item)
	l.size += len(item)
	for l.size > l.maxSize && len(l.items) > 1 {
		l.size -= len(l.items[0])
		l.items = l.items[1:]
		l.dropped++
	}
}

// section returns the list under a heading, or nothing if it is empty.
func (l *boundedList) section(heading string) string {
	if len(l.items) == 0 {
		return ""
	}
	text := "# " + heading + "\n\n"
	if l.dropped > 0 {
		text += fmt.Sprintf("- (%d earlier steps are left out)\n", l.dropped)
	}
	return text + strings.Join(l.items, "") + "\n"
}

// NewHandover returns an empty handover. Pass the origin's events to Add, in order.
func NewHandover(origin session.Session, at api.Checkpoint) *Handover {
	h := &Handover{
		origin: origin, lastSeq: at.Seq, takenBack: at.Conversation.TakenBack,
		unsettled: map[string]string{}, tools: map[string]string{}, requests: map[string]api.Request{},
		steps:     boundedList{maxItem: maxStep, maxSize: maxSteps},
		decisions: boundedList{maxItem: maxDecision, maxSize: maxDecisions},
	}
	if at.Reason == api.BeforeTurn || at.Reason == api.AfterTurn {
		h.lastSeq = at.Conversation.Seq
	}
	return h
}

// Add reads the next event, and reports whether it needs more events.
func (h *Handover) Add(event api.Event) bool {
	if m, ok := event.Payload.(api.MessageCreated); ok && m.Role == api.RoleUser {
		h.unsettled[m.ID] = clip(m.Text, maxTask)
		h.firstMessage = cmp.Or(h.firstMessage, h.unsettled[m.ID])
	}
	if event.Seq > h.lastSeq {
		return h.firstMessage == ""
	}
	if slices.ContainsFunc(h.takenBack, func(gone api.Stretch) bool { return gone.Has(event.Seq) }) {
		return true
	}
	h.summarize(event.Payload)
	return true
}

func (h *Handover) summarize(payload api.Payload) {
	switch e := payload.(type) {
	case api.MessageCreated:
		if e.Role == api.RoleAssistant {
			h.steps.add("The agent said: " + e.Text)
		}
	case api.MessageSettled:
		text := h.unsettled[e.ID]
		delete(h.unsettled, e.ID)
		switch {
		case e.State == api.MessageFailed:
		case h.origin.IsPlain():
			h.steps.add("The operator entered: " + text)
		case h.task == "":
			h.task = text
		default:
			h.steps.add("The operator said: " + text)
		}
	case api.ToolStarted:
		h.tools[e.ID] = e.Name
		if e.Title != e.Name && e.Title != "" {
			h.tools[e.ID] += " on " + clip(strings.Join(strings.Fields(e.Title), " "), maxQuote)
		}
	case api.ToolFinished:
		h.summarizeToolCall(e)
	case api.EscalationOpened:
		if e.Kind != api.Alert && e.Cause == "" {
			h.requests[e.ID] = e.Request
		}
	case api.EscalationClosed:
		h.summarizeAnswer(e)
	case api.PlanUpdated:
		h.todo = e.Steps
	case api.TurnFinished:
		if e.Outcome != api.OutcomeCompleted {
			h.steps.add(strings.TrimSpace(fmt.Sprintf("The turn ended as %s. %s", e.Outcome, e.Error)))
		}
	}
}

func (h *Handover) summarizeToolCall(result api.ToolFinished) {
	call, known := h.tools[result.ID]
	if !known {
		return
	}
	delete(h.tools, result.ID)
	step := fmt.Sprintf("The agent used %s (%s)", call, result.Outcome)
	if result.Outcome == api.OutcomeFailed {
		step += ": " + clip(result.Output, maxQuote)
	}
	h.steps.add(step)
}

// summarizeAnswer keeps every question and plan with its answer, and every denial that has a reason.
func (h *Handover) summarizeAnswer(closed api.EscalationClosed) {
	request, known := h.requests[closed.ID]
	if !known {
		return
	}
	delete(h.requests, closed.ID)
	if request.Kind == api.Question {
		delete(h.tools, request.ToolID) // The question says more than the call that asked it.
		h.decisions.add("The agent asked: " + questionText(request) + "\n\n" + answerText(closed.Answer))
	} else if closed.Answer != nil && closed.Answer.Decision == api.Deny && closed.Answer.Text != "" {
		h.decisions.add("The agent asked for approval of: " + clip(request.Detail, maxQuote) + "\n\n" + answerText(closed.Answer))
	}
}

func questionText(request api.Request) string {
	if strings.HasPrefix(request.Detail, request.Title) {
		return request.Detail
	}
	return strings.TrimSpace(request.Title + "\n\n" + request.Detail)
}

func answerText(answer *api.Answer) string {
	switch {
	case answer == nil:
		return "There was no answer."
	case answer.Decision != api.Deny:
		return "The operator answered: " + cmp.Or(answer.Text, "yes")
	case answer.Text != "":
		return "The operator declined: " + answer.Text
	}
	return "The operator declined."
}

// Text returns the fork's first message. It ends with the user's own prompt, if there is one.
func (h *Handover) Text(prompt string) string {
	task := cmp.Or(h.task, h.firstMessage, h.origin.Title)
	if h.origin.IsPlain() {
		task = h.origin.Title
	}
	var text strings.Builder
	fmt.Fprintf(&text, "You are taking over a task from a session of %s. This folder has the files as they were at that point; "+
		"git status and git log show what was changed. A path that starts with ./ is relative to the top of this worktree.\n\n# The task\n\n%s\n\n", h.origin.Agent, task)
	todo := boundedList{maxItem: maxStep, maxSize: maxDecision}
	for _, step := range h.todo {
		todo.add(fmt.Sprintf("(%s) %s", strings.ReplaceAll(step.Status, "_", " "), step.Text))
	}
	text.WriteString(h.decisions.section("Questions, plans and answers"))
	text.WriteString(h.steps.section("What has happened so far"))
	text.WriteString(todo.section("The agent's to-do list"))
	return session.StripControls(h.withRelativePaths(text.String())) + "# What to do now\n\n" + cmp.Or(prompt, "Go on with the task from here.")
}

// withRelativePaths replaces the origin's folder with a dot, so that the new agent does not work in that folder.
func (h *Handover) withRelativePaths(text string) string {
	folder := h.origin.Repo
	switch {
	case h.origin.Can(api.CanConfine):
		folder = sandboxWorktree
	case h.origin.Worktree != nil:
		folder = h.origin.Worktree.Path
	}
	if !path.IsAbs(folder) {
		return text
	}
	// Match only the whole path: for /work, don't match /home/work or /workshop.
	mention := regexp.MustCompile(`(^|[^\w./-])(?:file://)?` + regexp.QuoteMeta(folder) + `($|[^\w.-]|\.\s)`)
	return mention.ReplaceAllString(text, "$1.$2")
}

// clip shortens a text to about limit bytes, by cutting out the middle.
func clip(text string, limit int) string {
	text = strings.TrimSpace(text)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+" […] "+text[len(text)-limit/2:], "")
}
