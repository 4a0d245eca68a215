package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/protocol/tty"
)

const (
	// keyDelay is how long a person's key gets to reach the input line before a HiddenDialog is shown.
	// Without the delay, the key could answer a dialog that the person has not seen.
	keyDelay = 300 * time.Millisecond
	// denialTimeout is how soon after its dialog closes an agent shows that the answer was No.
	denialTimeout = time.Second
	// hiddenDialogTimeout is how long an agent may take to show its hidden dialog.
	hiddenDialogTimeout = 5 * time.Second
)

// approval is an open permission request. It can be answered through Andon, or in the agent's own dialog.
// Agents don't report what was chosen in their dialog, so the answer is inferred. It was Yes if the dialog
// closes or the tool runs, and No if the hook is killed or the reply is interrupted.
type approval struct {
	request    Event
	cancel     context.CancelCauseFunc // closes its escalation
	closed     chan struct{}           // closed once its escalation is closed
	showDialog chan struct{}           // closed to make the hook return without an answer

	// answeredQuestions counts the questions of its tool call that have been answered through Andon.
	answeredQuestions atomic.Int32

	keyPressed         bool      // a human has pressed a key since it opened
	keyPressedAtDialog bool      // one of those keys went to a dialog
	dialogClosedAt     time.Time // zero while a dialog shows
}

func (a *approval) isFromSubagent() bool { return a.request.Subagent != "" }

// settle closes the escalation with an answer that was given in the terminal. It waits until the
// escalation is closed, so that the end of the turn can't withdraw the escalation first.
func (a *approval) settle(answer api.Answer) {
	a.cancel(agent.AnsweredInTerminal(answer))
	<-a.closed
}

func denial(answer api.Answer) decision {
	return decision{Behavior: deny, Message: cmp.Or(answer.Text, "The user declined this.")}
}

// approvals turns PermissionRequest hooks into escalations, and closes those that get answered in the terminal.
type approvals struct {
	tracker      *Tracker
	hiddenDialog *HiddenDialog // nil if the agent shows its dialog while the hook waits
	open         []*approval
}

// decide answers a PermissionRequest hook. Empty output leaves the request to the agent's own dialog.
// The caller does not hold the tracker's lock.
func (as *approvals) decide(hookCtx context.Context, e Event) (json.RawMessage, error) {
	// The escalation stays open if the hook returns so that the agent shows its dialog.
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(hookCtx))
	a := as.add(e, cancel)
	var result decision
	var err error
	go func() {
		result, err = as.ask(ctx, a)
		close(a.closed)
		as.remove(a, result, err)
	}()
	select {
	case <-a.closed:
		if err == nil {
			return hookOutput{Event: PermissionRequest, Decision: &result}.marshal()
		}
	case <-hookCtx.Done():
		as.tracker.mu.Lock()
		defer as.tracker.mu.Unlock()
		as.drop(a)
	case <-a.showDialog:
		go func() {
			<-a.closed
			if err == nil {
				as.answerDialog(a.request, result)
			}
		}()
	}
	return nil, nil
}

// add takes the tracker's lock and adds an approval.
func (as *approvals) add(e Event, cancel context.CancelCauseFunc) *approval {
	as.tracker.mu.Lock()
	defer as.tracker.mu.Unlock()
	a := &approval{request: as.tracker.calls.withCallID(e), cancel: cancel, closed: make(chan struct{}), showDialog: make(chan struct{})}
	as.open = append(as.open, a)
	return a
}

// ask opens the escalation and waits for its answer. The caller does not hold the tracker's lock.
func (as *approvals) ask(ctx context.Context, a *approval) (decision, error) {
	defer as.tracker.typist.SuppressDialogs()
	switch a.request.Tool {
	case askTool:
		return as.askQuestions(ctx, a)
	case planTool:
		return as.askAboutPlan(ctx, a.request)
	}
	answer, err := as.tracker.Controller.Policy.RequestApproval(ctx, a.request.ToolUse())
	if answer.Decision != api.Approve {
		return denial(answer), err
	}
	return decision{Behavior: allow}, err
}

// remove takes the tracker's lock and removes an approval, given the results of ask.
func (as *approvals) remove(a *approval, result decision, err error) {
	a.cancel(nil)
	as.tracker.mu.Lock()
	defer as.tracker.mu.Unlock()
	as.open = slices.DeleteFunc(as.open, func(other *approval) bool { return other == a })
	if err == nil && result.Behavior == deny {
		as.tracker.calls.deny(a.request.CallID, result.Message)
	}
}

func (as *approvals) anyFromSubagent() bool {
	return slices.ContainsFunc(as.open, (*approval).isFromSubagent)
}

// drop closes an approval that the agent no longer waits for. If a human has pressed a key, that counts as their No.
func (as *approvals) drop(a *approval) {
	select {
	case <-a.closed:
		return
	default:
	}
	if !a.keyPressed {
		a.cancel(nil)
		return
	}
	a.settle(api.Answer{Decision: api.Deny})
	as.tracker.calls.deny(a.request.CallID, "")
}

// dropForMainAgent drops the approvals of the main agent when its reply is interrupted. Approvals of sub-agents stay open.
func (as *approvals) dropForMainAgent() {
	for _, a := range as.open {
		if !a.isFromSubagent() {
			as.drop(a)
		}
	}
}

// settleForFinishedTool closes the approval of a tool that has run, which shows that it was approved in the terminal.
func (as *approvals) settleForFinishedTool(e Event) {
	for _, a := range as.open {
		switch {
		case a.request.CallID != e.CallID && (a.request.CallID != "" || !a.request.isSameCall(e)):
			continue
		case e.Tool == askTool:
			as.recordTerminalAnswers(a, e.toolInput().Answers)
		case e.Tool == planTool:
			a.settle(api.Answer{Decision: api.Reply, Text: acceptPlan})
		default:
			a.settle(api.Answer{Decision: api.Approve})
		}
	}
}

// settleClosedDialogs closes as approved each approval whose dialog has closed with no sign of a No.
// Waiting for the tool's result instead could leave the escalation open for a long time.
func (as *approvals) settleClosedDialogs(view tty.View) {
	for _, a := range as.open {
		switch {
		case view.HasDialog():
			a.dialogClosedAt = time.Time{}
		case !a.keyPressedAtDialog || view.Input == tty.InputHidden || a.request.isQuestion():
		case a.dialogClosedAt.IsZero():
			a.dialogClosedAt = time.Now()
		case time.Since(a.dialogClosedAt) >= denialTimeout:
			a.settle(api.Answer{Decision: api.Approve})
		}
	}
}

// keyPressed notes a human's key. It makes the agent show a hidden dialog, now that someone is there to answer it.
func (as *approvals) keyPressed(view tty.View) {
	for _, a := range as.open {
		if as.hiddenDialog != nil && !a.keyPressed {
			time.AfterFunc(keyDelay, func() { close(a.showDialog) })
		}
		a.keyPressed = true
		a.keyPressedAtDialog = a.keyPressedAtDialog || view.HasDialog()
	}
}

// answerDialog types an answer that came through Andon into the agent's own dialog. If it can't be sure that the
// dialog is the right one, it types nothing, and the dialog is escalated like any other.
// The caller does not hold the tracker's lock.
func (as *approvals) answerDialog(request Event, result decision) {
	key := as.hiddenDialog.DenyKey
	if result.Behavior == allow {
		key = as.hiddenDialog.AllowKey
	}
	ctx, cancel := context.WithTimeout(context.Background(), hiddenDialogTimeout)
	defer cancel()
	isRightDialog := func(view tty.View) bool {
		return view.HasDialog() && as.tracker.Controller.Escalations.Pending() == 0 && as.hiddenDialog.IsFor(view, request)
	}
	for {
		as.tracker.typist.SuppressDialogs()
		if pressed, err := as.tracker.typist.PressIf(ctx, key, isRightDialog); pressed || err != nil {
			return
		}
		time.Sleep(keyDelay)
	}
}
