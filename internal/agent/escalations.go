package agent

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
)

// ErrWithdrawn says that a request ended with no answer.
var ErrWithdrawn = errors.New("the request was withdrawn")

// AnsweredInTerminal is a cause for cancelling the context of Escalations.Ask.
// The escalation is then closed with the answer that the human gave in the terminal, instead of withdrawn.
type AnsweredInTerminal api.Answer

func (AnsweredInTerminal) Error() string { return "answered in the terminal" }

// Escalations is the part of a controller that asks for a person's attention. An escalation is an approval, a
// question or an alert. The agent waits for the answer to an approval or a question, but not to an alert.
type Escalations struct {
	c *Controller

	pending map[string]*pendingRequest // by escalation id
	alerts  map[api.Cause]string       // the id of the open alert for each cause
}

// pendingRequest is an open approval or question.
type pendingRequest struct {
	kind     api.EscalationKind
	callID   string          // the agent's id for the tool call that it is about
	answered chan api.Answer // closed if the request is withdrawn
}

// Ask opens an approval or a question, and waits for the answer.
// The request is withdrawn if ctx ends. An approval is also withdrawn when the turn ends.
func (e *Escalations) Ask(ctx context.Context, request api.Request) (api.Answer, error) {
	pending := &pendingRequest{kind: request.Kind, callID: request.ToolID, answered: make(chan api.Answer, 1)}
	request = forJournal(request)
	if request.Subject != nil && len(request.Subject.Target) > api.MaxText {
		request.Subject = nil
	}
	e.c.change(func() {
		e.c.Output.flush()
		request.ToolID = e.c.Output.toolIDs[request.ToolID]
		e.pending[request.ID] = pending
		e.c.record(api.EscalationOpened{Request: request})
	})
	select {
	case answer, ok := <-pending.answered:
		if !ok {
			return api.Answer{Decision: api.Deny}, ErrWithdrawn
		}
		return answer, nil
	case <-ctx.Done():
		closed := api.EscalationClosed{ID: request.ID, State: api.EscalationWithdrawn}
		if answer, ok := errors.AsType[AnsweredInTerminal](context.Cause(ctx)); ok {
			closed.State = api.EscalationAnswered
			closed.Answer = new(api.Answer(answer))
		}
		e.c.change(func() { e.close(closed) })
		return api.Answer{Decision: api.Deny}, ErrWithdrawn
	}
}

// RecordAnswered journals a question that was both asked and answered in the terminal.
func (e *Escalations) RecordAnswered(request api.Request, answer api.Answer) {
	request = forJournal(request)
	e.c.change(func() {
		request.ToolID = e.c.Output.toolIDs[request.ToolID]
		e.c.record(api.EscalationOpened{Request: request}, api.EscalationClosed{ID: request.ID, State: api.EscalationAnswered, Answer: &answer})
		e.c.status.recordAgain()
	})
}

// Pending returns the number of open approvals and questions. A program's report of "prompting" counts as one.
func (e *Escalations) Pending() int {
	e.c.mu.Lock()
	defer e.c.mu.Unlock()
	if e.c.status.prompting {
		return len(e.pending) + 1
	}
	return len(e.pending)
}

// forJournal gives a request a new id, and shortens its texts.
func forJournal(request api.Request) api.Request {
	request.ID = newID()
	request.Title = firstLine(request.Title)
	request.Detail = shorten(request.Detail, api.MaxText)
	return request
}

// answer passes an answer to the caller of Ask. It journals nothing, because the core has already logged the answer.
func (e *Escalations) answer(answer api.AnswerTo) {
	if pending := e.pending[answer.EscalationID]; pending != nil {
		delete(e.pending, answer.EscalationID)
		e.c.Inbox.holdNote(answer, pending.callID)
		pending.answered <- answer.Answer
		e.c.watchdog.progress()
	}
}

func (e *Escalations) close(closed api.EscalationClosed) {
	if pending := e.pending[closed.ID]; pending != nil {
		delete(e.pending, closed.ID)
		close(pending.answered)
		e.c.record(closed)
		e.c.watchdog.progress()
	}
}

func (e *Escalations) withdrawAll() {
	for id := range e.pending {
		e.close(api.EscalationClosed{ID: id, State: api.EscalationWithdrawn})
	}
}

func (e *Escalations) withdrawApprovals() {
	for id, pending := range e.pending {
		if pending.kind == api.Approval {
			e.close(api.EscalationClosed{ID: id, State: api.EscalationWithdrawn})
		}
	}
}

func (e *Escalations) alert(cause api.Cause, title, detail string) {
	e.openAlert(api.Request{Kind: api.Alert, Cause: cause, Title: title, Detail: detail})
}

// openAlert opens an escalation that nothing waits for, unless one with the same cause is open.
func (e *Escalations) openAlert(request api.Request) {
	if e.alerts[request.Cause] != "" {
		return
	}
	request.ID = newID()
	e.alerts[request.Cause] = request.ID
	e.c.record(api.EscalationOpened{Request: request})
	if request.Kind != api.Alert {
		e.c.status.recordAgain()
	}
}

func (e *Escalations) withdrawAlert(cause api.Cause) {
	if id := e.alerts[cause]; id != "" {
		delete(e.alerts, cause)
		e.c.record(api.EscalationClosed{ID: id, State: api.EscalationWithdrawn})
	}
}
