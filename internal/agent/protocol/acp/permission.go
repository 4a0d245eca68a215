package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

var cancelled = sdk.RequestPermissionOutcome{Cancelled: &sdk.RequestPermissionOutcomeCancelled{Outcome: "cancelled"}}

// permit answers for this once alone. An "always" would be a rule of the agent's, which the log knows nothing of.
func (d *driver) permit(ctx context.Context, request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	choose := func(kind sdk.PermissionOptionKind) sdk.RequestPermissionOutcome {
		at := slices.IndexFunc(request.Options, func(option sdk.PermissionOption) bool { return option.Kind == kind })
		if at < 0 {
			return cancelled
		}
		return sdk.RequestPermissionOutcome{Selected: &sdk.RequestPermissionOutcomeSelected{Outcome: "selected", OptionId: request.Options[at].OptionId}}
	}
	allow, reject := choose(sdk.PermissionOptionKindAllowOnce), choose(sdk.PermissionOptionKindRejectOnce)

	d.mu.Lock()
	c, use := d.subjectOf(request.ToolCall)
	p, cleared := d.prompt, d.cleared[c.id]
	d.mu.Unlock()
	switch {
	case allow == cancelled:
		d.desk.Warn("refused %s: the agent offers no way to allow it just once", use.Title)
		return reject
	case cleared:
		return allow
	}

	answer, err := d.gate(ctx, p, use)
	if err != nil {
		return cancelled
	}
	if answer.Decision == api.Approve {
		return allow
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	c.denied = true
	d.note(wasDenied)
	if answer.Text != "" && p != nil { // An option can't carry a reason.
		p.followWith(fmt.Sprintf("I denied this: %s\n\n%s", use.Title, answer.Text))
	}
	return reject
}

// gate fails if the prompt is cancelled, but not before the agent has been told: it would take that for a denial, and work on.
func (d *driver) gate(ctx context.Context, p *prompt, use agent.ToolUse) (answer api.Answer, err error) {
	if p == nil {
		return d.desk.Gate(ctx, use)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.over, cancel)()
	err = p.stopping.Err()
	if err == nil {
		answer, err = d.desk.Gate(ctx, use)
	}
	if err != nil {
		<-ctx.Done()
	}
	return answer, err
}

// subjectOf gives the call that a request is for, and what it would do.
func (d *driver) subjectOf(request sdk.ToolCallUpdate) (*call, agent.ToolUse) {
	c, known := d.callOf(request)
	asked := c
	if known && d.desk.Kind == openCode { // Its requests describe one of its own rules, not the call.
		asked = &call{id: c.id, name: c.name}
	}
	asked.merge(request)
	d.start(c)
	return c, d.preview(asked)
}

// preview is describe, with what a human needs to judge the call by.
func (d *driver) preview(c *call) agent.ToolUse {
	use := d.describe(c)
	for _, edit := range d.edits(c) {
		use.Preview += edit.Patch
	}
	use.Preview = cmp.Or(use.Preview, c.text())
	switch {
	case use.Kind == api.ToolEdit:
		use.Preview = cmp.Or(use.Preview, use.Input)
	case use.Command == "":
		use.Preview = strings.TrimSpace(use.Title + "\n" + use.Preview)
	}
	return use
}
