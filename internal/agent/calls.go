package agent

import (
	"context"
	"strings"

	"github.com/andon/andon/api"
)

// Call answers what the session's own program says: a report, a question or a hook.
func (d *Controller) Call(ctx context.Context, call api.DeskCall) (reply api.DeskReply) {
	var err error
	switch {
	case call.Report != "":
		err = d.Report(call.Report)
	case call.Hook != nil:
		reply.Hook, err = d.driver.Hook(ctx, call.Hook)
	case strings.TrimSpace(call.Ask) == "":
		err = api.Invalid(api.CodeEmptyQuestion, "the question is empty")
	case len(call.Ask)+len(strings.Join(call.Options, "")) > api.MaxText:
		err = api.TooLarge("the question is longer than the limit of %d bytes", api.MaxText)
	default:
		reply.Answer, err = d.Ask(ctx, api.Request{Kind: api.Question, Title: call.Ask, Detail: call.Ask, Options: call.Options})
	}
	if err != nil {
		reply.Problem = api.AsProblem(err)
	}
	return reply
}
