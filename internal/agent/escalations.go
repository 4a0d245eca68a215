package agent

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
)

// ErrWithdrawn says that a request ended with no answer.
var ErrWithdrawn = errors.New("the request was withdrawn")

// AnsweredInTerminal is a cause with which to cancel an Ask's context. That
// closes it with the answer that the human gave there.
type AnsweredInTerminal api.Answer

func (AnsweredInTerminal) Error() string { return "answered in the terminal" }

// ask is an open escalation that holds the agent up.
type ask struct {
	kind     api.EscalationKind
	callID   string          // the agent's id for the tool call that it is about
	answered chan api.Answer // closed if it is withdrawn
}

// Ask opens an approval or a question, and waits for its answer. Ending ctx
// withdraws it. So does the end of the turn, for an approval.
func (d *Controller) Ask(ctx context.Context, request api.Request) (api.Answer, error) {
	waiting := &ask{request.Kind, request.ToolID, make(chan api.Answer, 1)}
	request.ID, request.Title = newID(), firstLine(request.Title)
	if request.Subject != nil && len(request.Subject.Target) > api.MaxText {
		request.Subject = nil
	}
	request.Detail = shorten(request.Detail, api.MaxText)
	d.change(func() {
		d.flush()
		request.ToolID = d.tools[request.ToolID]
		d.asks[request.ID] = waiting
		d.record(api.EscalationOpened{Request: request})
	})
	select {
	case answer, ok := <-waiting.answered:
		if !ok {
			return api.Answer{Decision: api.Deny}, ErrWithdrawn
		}
		return answer, nil
	case <-ctx.Done():
		closed := api.EscalationClosed{ID: request.ID, State: api.EscalationWithdrawn}
		if answer, ok := errors.AsType[AnsweredInTerminal](context.Cause(ctx)); ok {
			closed.State, closed.Answer = api.EscalationAnswered, new(api.Answer(answer))
		}
		d.change(func() { d.closeAsk(closed) })
		return api.Answer{Decision: api.Deny}, ErrWithdrawn
	}
}

// RecordAnswered logs a question that was asked and answered in the terminal.
func (d *Controller) RecordAnswered(request api.Request, answer api.Answer) {
	request.ID, request.Title, request.Detail = newID(), firstLine(request.Title), shorten(request.Detail, api.MaxText)
	d.change(func() {
		request.ToolID = d.tools[request.ToolID]
		d.record(api.EscalationOpened{Request: request}, api.EscalationClosed{ID: request.ID, State: api.EscalationAnswered, Answer: &answer})
		d.told = api.StatusChanged{} // The core shows prompting until it is told otherwise.
	})
}

// Asking counts the approvals and questions that are open.
func (d *Controller) Asking() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.prompting {
		return len(d.asks) + 1
	}
	return len(d.asks)
}

func (d *Controller) closeAsk(closed api.EscalationClosed) {
	if waiting := d.asks[closed.ID]; waiting != nil {
		delete(d.asks, closed.ID)
		close(waiting.answered)
		d.record(closed)
		d.progress()
	}
}

func (d *Controller) answer(to api.AnswerTo) {
	if waiting := d.asks[to.EscalationID]; waiting != nil {
		delete(d.asks, to.EscalationID)
		d.holdNote(to, waiting.callID)
		waiting.answered <- to.Answer
		d.progress()
	}
}

func (d *Controller) withdrawApprovals() {
	for id, waiting := range d.asks {
		if waiting.kind == api.Approval {
			d.closeAsk(api.EscalationClosed{ID: id, State: api.EscalationWithdrawn})
		}
	}
}

// alert tells a human something, and holds nothing up. Each cause has one open at most.
func (d *Controller) alert(cause api.Cause, title, detail string) {
	d.alertAs(api.Request{Kind: api.Alert, Cause: cause, Title: title, Detail: detail})
}

func (d *Controller) alertAs(request api.Request) {
	if d.alerts[request.Cause] == "" {
		request.ID = newID()
		d.alerts[request.Cause] = request.ID
		d.record(api.EscalationOpened{Request: request})
		if request.Kind != api.Alert {
			d.told = api.StatusChanged{}
		}
	}
}

func (d *Controller) withdrawAlert(cause api.Cause) {
	if id := d.alerts[cause]; id != "" {
		delete(d.alerts, cause)
		d.record(api.EscalationClosed{ID: id, State: api.EscalationWithdrawn})
	}
}
