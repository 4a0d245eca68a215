package pi

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

// The options of a confirm dialog.
const (
	yes = "Yes"
	no  = "No"
)

// handleUIRequest answers an extension that uses Pi's user interface. A dialog becomes an approval or a question.
func (d *driver) handleUIRequest(request record) {
	var ctx context.Context
	var stopping bool
	d.locked(func() {
		ctx = d.dialogsCtx
		stopping = d.stopReason != nil
	})
	text, _ := decode[string](request.Message) // Most requests have no message.
	switch request.Method {
	case "select", "confirm", "input", "editor":
		switch {
		case stopping:
			d.rpc.post(dismissal(request))
		case request.Title == approvalTitle:
			d.tools.authorize(ctx, request)
		default:
			go func() { d.rpc.post(askUser(ctx, d.controller, request, text)) }()
		}
	case "notify":
		if request.NotifyType == "warning" || request.NotifyType == "error" {
			d.controller.Warn("%s", text)
		}
	case "setStatus":
		if request.StatusKey == promptStatusKey {
			d.turn.promptDeadline = time.Now().Add(promptStartTimeout)
		}
	case "setWidget", "setTitle", "set_editor_text": // These only decorate Pi's terminal interface, which is not running.
	default:
		d.controller.Warn("an extension of Pi's asked for %q, which Andon can't show, and was told that it was cancelled: %s", request.Method, request.Title)
		d.rpc.post(dismissal(request))
	}
}

// askUser opens a question for a dialog, and returns the command that gives Pi the answer.
func askUser(ctx context.Context, c *agent.Controller, dialog record, text string) command {
	if dialog.Timeout > 0 { // After the timeout, Pi continues without saying so.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(dialog.Timeout)*time.Millisecond)
		defer cancel()
	}
	if dialog.Method == "confirm" {
		dialog.Options = []string{yes, no}
	}
	answer, err := c.Escalations.Ask(ctx, api.Request{
		Kind: api.Question, Title: dialog.Title, Options: dialog.Options,
		Detail: strings.TrimSpace(dialog.Title + "\n\n" + text + dialog.Placeholder + dialog.Prefill),
	})
	chosen := slices.IndexFunc(dialog.Options, func(option string) bool { return strings.EqualFold(option, answer.Text) })
	switch {
	case err != nil || answer.Decision == api.Deny:
		return dismissal(dialog)
	case len(dialog.Options) == 0:
		return reply(dialog, answer.Text)
	case chosen < 0:
		c.Warn("%.80q is not one of the question's options, so Pi was told that it was cancelled", answer.Text)
		return dismissal(dialog)
	case dialog.Method == "confirm":
		return command{Type: "extension_ui_response", ID: dialog.ID, Confirmed: dialog.Options[chosen] == yes}
	}
	return reply(dialog, dialog.Options[chosen])
}

func reply(dialog record, value string) command {
	return command{Type: "extension_ui_response", ID: dialog.ID, Value: &value}
}

func dismissal(dialog record) command {
	return command{Type: "extension_ui_response", ID: dialog.ID, Cancelled: true}
}
