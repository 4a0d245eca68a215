package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/agent/desk"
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
	p, subject := d.prompt, fmt.Sprintf("%s %q %q", use.Kind, use.Command, use.Paths)
	again := c.approved == subject && (use.Command != "" || len(use.Paths) > 0)
	d.mu.Unlock()
	switch {
	case allow == cancelled:
		d.desk.Warn("refused %s: the agent offers no way to allow it just once", use.Title)
		return reject
	case again:
		return allow
	}

	answer, err := d.gate(ctx, p, use)
	if err != nil {
		return cancelled
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if answer.Decision == api.Approve {
		c.approved = subject
		return allow
	}
	c.denied = true
	d.note(wasDenied)
	if answer.Text != "" && p != nil { // An option can't carry a reason.
		p.followWith(fmt.Sprintf("I denied this: %s\n\n%s", use.Title, answer.Text))
	}
	return reject
}

// gate fails if the prompt is cancelled, but not before the agent has been told: it would take that for a denial, and work on.
func (d *driver) gate(ctx context.Context, p *prompt, use desk.ToolUse) (answer api.Answer, err error) {
	if p == nil {
		return d.desk.Gate(ctx, use)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.over, cancel)()
	if err = p.stopping.Err(); err == nil {
		answer, err = d.desk.Gate(ctx, use)
	}
	if err != nil {
		<-ctx.Done()
	}
	return answer, err
}

// subjectOf gives the call that a request is for, and what it would do.
func (d *driver) subjectOf(request sdk.ToolCallUpdate) (*call, desk.ToolUse) {
	c, known := d.callOf(request)
	if !known || d.desk.Kind != openCode {
		c.merge(request)
	}
	asked := *c
	if known && d.desk.Kind == openCode {
		asked = openCodeAsks(c, request)
	}
	d.start(c)

	use := d.describe(&asked)
	for _, edit := range d.edits(&asked) {
		use.Preview += edit.Patch
	}
	switch use.Preview = cmp.Or(use.Preview, asked.text()); {
	case use.Kind == api.ToolEdit:
		use.Preview = cmp.Or(use.Preview, use.Input)
	case use.Command == "":
		use.Preview = strings.TrimSpace(use.Title + "\n" + use.Preview)
	}
	return c, use
}
