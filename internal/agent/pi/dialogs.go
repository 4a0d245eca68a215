package pi

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

const yes, no = "Yes", "No"

// openDialog answers an extension's call on Pi's user interface.
func (p *driver) openDialog(dialog record) {
	var ctx context.Context
	var stopping bool
	p.locked(func() { ctx, stopping = p.dialogs, p.stopping != nil })
	text, _ := decode[string](dialog.Message) // Most have none.
	switch dialog.Method {
	case "select", "confirm", "input", "editor":
		switch {
		case stopping:
			p.rpc.post(dismissal(dialog))
		case dialog.Title == gateTitle:
			p.gate(ctx, dialog)
		default:
			go func() { p.rpc.post(p.ask(ctx, dialog, text)) }()
		}
	case "notify":
		if dialog.NotifyType == "warning" || dialog.NotifyType == "error" {
			p.desk.Warn("%s", text)
		}
	case "setStatus":
		if dialog.StatusKey == promptStatusKey {
			p.turn.promptDue = time.Now().Add(promptStartTimeout)
		}
	case "setWidget", "setTitle", "set_editor_text": // They dress a terminal that it doesn't have.
	default:
		p.desk.Warn("an extension of Pi's asked for %q, which we can't show, and was told that it was cancelled: %s", dialog.Method, dialog.Title)
		p.rpc.post(dismissal(dialog))
	}
}

func (p *driver) ask(ctx context.Context, dialog record, text string) command {
	if dialog.Timeout > 0 { // Pi then goes on, and does not say so.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(dialog.Timeout)*time.Millisecond)
		defer cancel()
	}
	if dialog.Method == "confirm" {
		dialog.Options = []string{yes, no}
	}
	answer, err := p.desk.Ask(ctx, api.Request{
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
		p.desk.Warn("%.80q is not one of the question's options, so Pi was told that it was cancelled", answer.Text)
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
