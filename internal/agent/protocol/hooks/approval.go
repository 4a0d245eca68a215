package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
)

const (
	// keyLands is how long a human's key gets to reach the input line, so that
	// it can't answer a dialog which they have yet to see.
	keyLands = 300 * time.Millisecond
	// refusalShows is how soon after its dialog has gone an agent tells of a No.
	refusalShows = time.Second
	// dialogShows is how long Codex may take to show its dialog.
	dialogShows = 5 * time.Second
)

// approval is a permission request, which the inbox or the terminal may answer.
// Neither agent tells what was chosen in the terminal: a Yes shows when the
// dialog goes or the tool runs, and a No when the hook or the turn is cut short.
type approval struct {
	request  event
	end      context.CancelCauseFunc
	closed   chan struct{} // once its escalation is
	handOver chan struct{} // closed to have the hook decline

	// answered counts the questions of its call that the inbox has answered.
	answered atomic.Int32

	attended bool      // a human has pressed a key since it opened
	touched  bool      // and one at its dialog
	gone     time.Time // when that went
}

// decision is a hook's verdict on a permission request.
type decision struct {
	Behavior string `json:"behavior"`
	Message  string `json:"message,omitempty"`
	Input    any    `json:"updatedInput,omitempty"`
}

const allow, deny = "allow", "deny"

func refusal(answer api.Answer) decision {
	return decision{Behavior: deny, Message: cmp.Or(answer.Text, "The user declined this.")}
}

func (a *approval) isFromSubagent() bool { return a.request.Subagent != "" }

// decide answers a permission request. An empty reply leaves it to the agent's own dialog.
func (d *Driver) decide(hook context.Context, e event) (json.RawMessage, error) {
	// The escalation outlives a hook that has handed over.
	ctx, end := context.WithCancelCause(context.WithoutCancel(hook))
	a := d.open(e, end)
	var verdict decision
	var err error
	go func() {
		verdict, err = d.ask(ctx, a)
		close(a.closed)
		d.close(a, verdict, err)
	}()
	select {
	case <-a.closed:
		if err == nil {
			return hookOutput{Event: permissionRequest, Decision: &verdict}.reply()
		}
	case <-hook.Done():
		d.mu.Lock()
		defer d.mu.Unlock()
		d.refuse(a)
	case <-a.handOver:
		go func() {
			<-a.closed
			if err == nil {
				d.answerDialog(a.request, verdict)
			}
		}()
	}
	return nil, nil
}

func (d *Driver) open(e event, end context.CancelCauseFunc) *approval {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at := slices.IndexFunc(d.calls, e.isSameCall); at >= 0 {
		e.CallID = d.calls[at].CallID
	}
	a := &approval{request: e, end: end, closed: make(chan struct{}), handOver: make(chan struct{})}
	d.approvals = append(d.approvals, a)
	return a
}

func (d *Driver) ask(ctx context.Context, a *approval) (decision, error) {
	defer d.Hush()
	e := a.request
	switch e.Tool {
	case askTool:
		return d.askQuestions(ctx, a)
	case planTool:
		return d.askAboutPlan(ctx, e)
	}
	answer, err := d.desk.Approve(ctx, e.toolUse())
	if answer.Decision != api.Approve {
		return refusal(answer), err
	}
	return decision{Behavior: allow}, err
}

func (d *Driver) close(a *approval, verdict decision, err error) {
	a.end(nil)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.approvals = slices.DeleteFunc(d.approvals, func(other *approval) bool { return other == a })
	if err == nil && verdict.Behavior == deny {
		d.markDenied(a, verdict.Message)
	}
}

func (d *Driver) markDenied(a *approval, why string) {
	d.forgetCall(a.request.CallID)
	d.desk.FinishTool(api.ToolFinished{ID: a.request.CallID, Outcome: api.OutcomeDenied, Output: why})
}

// settle returns once the escalation is closed, so that the end of the turn can't withdraw it first.
func (a *approval) settle(answer api.Answer) {
	a.end(agent.AnsweredInTerminal(answer))
	<-a.closed
}

// refuse closes a request that the agent has dropped. That was a No if a human was at the keys.
func (d *Driver) refuse(a *approval) {
	select {
	case <-a.closed:
		return
	default:
	}
	if !a.attended {
		a.end(nil)
		return
	}
	a.settle(api.Answer{Decision: api.Deny})
	d.markDenied(a, "")
}

// noticeRefusals closes the requests of a reply that was cut short. A sub-agent's outlive that.
func (d *Driver) noticeRefusals() {
	for _, a := range d.approvals {
		if !a.isFromSubagent() {
			d.refuse(a)
		}
	}
}

// noticeRun closes the request for a tool that has run.
func (d *Driver) noticeRun(e event) {
	for _, a := range d.approvals {
		switch {
		case a.request.CallID != e.CallID && (a.request.CallID != "" || !a.request.isSameCall(e)):
			continue
		case e.Tool == askTool:
			d.recordTerminalAnswers(a, e.input().Answers)
		case e.Tool == planTool:
			a.settle(api.Answer{Decision: api.Reply, Text: acceptPlan})
		default:
			a.settle(api.Answer{Decision: api.Approve})
		}
	}
}

// noticeConsent closes a request whose dialog has gone with no sign of a No. Its tool may run for long.
func (d *Driver) noticeConsent(view tty.View) {
	for _, a := range d.approvals {
		switch {
		case view.HasDialog():
			a.gone = time.Time{}
		case !a.touched || view.Input == tty.InputHidden || a.request.isQuestion():
		case a.gone.IsZero():
			a.gone = time.Now()
		case time.Since(a.gone) >= refusalShows:
			a.settle(api.Answer{Decision: api.Approve})
		}
	}
}

// KeyPressed has an agent show its dialog, now that a human is there to answer it.
func (d *Driver) KeyPressed(view tty.View) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.keyPressed, d.addressed = true, true
	for _, a := range d.approvals {
		if d.hidesDialog && !a.attended {
			time.AfterFunc(keyLands, func() { close(a.handOver) })
		}
		a.attended, a.touched = true, a.touched || view.HasDialog()
	}
}

// answerDialog takes the inbox's answer to the dialog that Codex shows. If it
// can't be sure which that is, the dialog stays, and is raised as any other.
func (d *Driver) answerDialog(request event, verdict decision) {
	key := "Escape"
	if verdict.Behavior == allow {
		key = "y"
	}
	ctx, cancel := context.WithTimeout(context.Background(), dialogShows)
	defer cancel()
	isFit := func(view tty.View) bool {
		return view.HasDialog() && d.desk.Asking() == 0 && strings.Contains(view.Text(), "Yes, proceed (y)") &&
			(request.Tool != "Bash" || view.Shows("$ "+request.input().Command))
	}
	for ; ; time.Sleep(keyLands) {
		d.Hush()
		if pressed, err := d.PressIf(ctx, key, isFit); pressed || err != nil {
			return
		}
	}
}
