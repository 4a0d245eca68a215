package acp

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

const (
	// callTimeout is how long AwaitCall waits, and callInterval how often it checks.
	callTimeout  = 5 * time.Second
	callInterval = 2 * time.Millisecond
)

var cancelledOutcome = sdk.RequestPermissionOutcome{Cancelled: &sdk.RequestPermissionOutcomeCancelled{Outcome: "cancelled"}}

// Permissions answers the agent's permission requests with the controller's policy.
// Its exported methods are for quirks that learn of tool calls outside ACP, as from a plugin.
type Permissions struct {
	d *Driver
	// preapproved has the calls that Preauthorize has allowed, so that the user is not asked twice.
	preapproved map[sdk.ToolCallId]bool
}

// answer answers a session/request_permission. It chooses only the options that allow or reject this one call. An
// "always" option would become a rule inside the agent, which the journal would know nothing about.
func (ps *Permissions) answer(ctx context.Context, request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	d := ps.d
	allow := selectOption(request.Options, sdk.PermissionOptionKindAllowOnce)
	reject := selectOption(request.Options, sdk.PermissionOptionKindRejectOnce)

	d.mu.Lock()
	call, use := ps.subjectOf(request.ToolCall)
	p := d.turns.current
	preapproved := ps.preapproved[call.ID]
	d.mu.Unlock()
	switch {
	case allow == cancelledOutcome:
		d.controller.Warn("refused %s: the agent offers no way to allow it just once", use.Title)
		return reject
	case preapproved:
		return allow
	}

	answer, err := ps.authorize(ctx, p, use)
	if err != nil {
		return cancelledOutcome
	}
	if answer.Decision == api.Approve {
		return allow
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	call.denied = true
	d.turns.recordAction(wasDenied)
	if answer.Text != "" && p != nil { // A permission's outcome has no field for a reason, so the reason is sent as a prompt.
		p.replaceWith(fmt.Sprintf("I denied this: %s\n\n%s", use.Title, answer.Text))
	}
	return reject
}

// selectOption returns the outcome that selects the option of this kind, or cancelledOutcome if there is none.
func selectOption(options []sdk.PermissionOption, kind sdk.PermissionOptionKind) sdk.RequestPermissionOutcome {
	index := slices.IndexFunc(options, func(option sdk.PermissionOption) bool { return option.Kind == kind })
	if index < 0 {
		return cancelledOutcome
	}
	return sdk.RequestPermissionOutcome{Selected: &sdk.RequestPermissionOutcomeSelected{Outcome: "selected", OptionId: options[index].OptionId}}
}

// subjectOf returns the call that a permission request is for, and a description of what the agent asks to do.
func (ps *Permissions) subjectOf(request sdk.ToolCallUpdate) (*ToolCall, agent.ToolUse) {
	calls := ps.d.calls
	call, known := calls.findOrAdd(request)
	asked := call
	if known && ps.d.quirks.PermissionsDescribeRules {
		asked = &ToolCall{ID: call.ID, Name: call.Name}
	}
	asked.merge(request)
	calls.start(call)
	return call, calls.describeWithPreview(asked)
}

// authorize asks the policy about a call in prompt p, which is nil outside a turn. If the prompt is cancelled, authorize
// fails, but only after the agent has been sent the cancel. Otherwise the agent would see a denial, and keep working.
func (ps *Permissions) authorize(ctx context.Context, p *prompt, use agent.ToolUse) (answer api.Answer, err error) {
	policy := ps.d.controller.Policy
	if p == nil {
		return policy.Authorize(ctx, use)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(p.cancelSentOrAnswered, cancel)
	defer stopWatching()
	err = p.stopping.Err()
	if err == nil {
		answer, err = policy.Authorize(ctx, use)
	}
	if err != nil {
		<-ctx.Done()
	}
	return answer, err
}

// AwaitCall waits for ACP to report a call that was announced some other way.
// The journal then has what the agent said before the call, in the right order.
func (ps *Permissions) AwaitCall(id sdk.ToolCallId) {
	deadline := time.Now().Add(callTimeout)
	for time.Now().Before(deadline) {
		ps.d.mu.Lock()
		known := ps.d.calls.open[id] != nil
		ps.d.mu.Unlock()
		if known {
			return
		}
		time.Sleep(callInterval)
	}
}

// Preauthorize decides on a call before the agent's own rules see it. If it is allowed, later
// permission requests for the same call are granted without asking. reason is the user's note.
func (ps *Permissions) Preauthorize(ctx context.Context, asked *ToolCall) (allowed bool, reason string) {
	d := ps.d
	d.mu.Lock()
	p := d.turns.current
	call := d.calls.open[asked.ID]
	if call != nil {
		call.Input = asked.Input
		call.Diffs = asked.Diffs
		d.calls.start(call)
	}
	d.mu.Unlock()

	answer, err := ps.authorize(ctx, p, d.calls.describeWithPreview(asked))
	d.mu.Lock()
	defer d.mu.Unlock()
	allowed = err == nil && answer.Decision == api.Approve
	ps.preapproved[asked.ID] = allowed
	if call != nil {
		call.denied = err == nil && !allowed
	}
	return allowed, answer.Text
}

// Authorize decides on a permission request that did not come through ACP. It does not ask about a call that Preauthorize has allowed.
func (ps *Permissions) Authorize(ctx context.Context, id sdk.ToolCallId, asked *ToolCall) (allowed bool) {
	d := ps.d
	d.mu.Lock()
	p := d.turns.current
	preapproved := ps.preapproved[id]
	d.mu.Unlock()
	if preapproved {
		return true
	}
	answer, err := ps.authorize(ctx, p, d.calls.describeWithPreview(asked))
	return err == nil && answer.Decision == api.Approve
}
