package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/console"
	"github.com/andon/andon/internal/cli/render"
)

type sendOptions struct{ steer, noWait bool }

func sendCommand(a *app) *cobra.Command {
	var o sendOptions
	cmd := &cobra.Command{
		Use:   "send ID [TEXT...]",
		Short: "Send a message, or raw input, to a session",
		Long: `Send a message to a session, and wait until it is delivered or has failed. An
agent takes it after its current turn, and not while it waits for an answer. The
message stays queued if you interrupt. With --keys, --literal, --paste or
--signal, send raw input to the terminal instead.

With no TEXT, or -, read up to 1 MiB of UTF-8 from stdin. A message may also be
UTF-16 with a byte order mark; that mark, the CR of each CRLF and final newlines
are removed. Raw input is sent exactly. Put -- before text that starts with a
dash.`,
		Example: `  andon send 3f "now add a test"
  andon send 3f < review.md
  andon send 3f --keys C-c Up Enter
  andon send 3f --signal TERM`,
		Args:              requiredArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
	}
	modes := map[api.InputMode]*bool{
		api.InputKeys:    cmd.Flags().Bool("keys", false, "TEXT is key names, such as C-c, Up or Enter"),
		api.InputLiteral: cmd.Flags().Bool("literal", false, "type TEXT exactly, with no Enter"),
		api.InputPaste:   cmd.Flags().Bool("paste", false, "paste TEXT with no Enter, bracketed if the program asked for that"),
		api.InputSignal:  cmd.Flags().Bool("signal", false, "TEXT is a signal for the foreground job, such as INT"),
	}
	cmd.Flags().BoolVar(&o.steer, "steer", false, "deliver the message during the current turn")
	cmd.Flags().BoolVar(&o.noWait, "no-wait", false, "return once the message is queued")
	cmd.MarkFlagsMutuallyExclusive("keys", "literal", "paste", "signal", "steer")
	suggestDoubleDash(cmd)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if len(args) == 1 && console.IsTerminal(os.Stdin) {
			return usageError("there is nothing to send: give the text, or pipe it in")
		}
		session, err := a.findSession(ctx, args[0])
		if err != nil {
			return err
		}
		for mode, chosen := range modes {
			if *chosen {
				return sendInput(ctx, a, session.ID, mode, args[1:])
			}
		}
		return sendMessage(ctx, a, session, o, args[1:])
	})
	return cmd
}

func sendInput(ctx context.Context, a *app, id string, mode api.InputMode, words []string) error {
	keys, err := console.ReadText(words, os.Stdin)
	if err != nil {
		return err
	}
	if mode == api.InputSignal {
		keys = "SIG" + strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(keys)), "SIG")
	}
	if err := a.core.Input(ctx, id, api.Input{Mode: mode, Keys: keys}); err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(api.InputSent{Mode: mode, Length: len(keys)})
	}
	return nil
}

func sendMessage(ctx context.Context, a *app, session api.Session, o sendOptions, words []string) error {
	text, err := console.ReadMessage(words, os.Stdin)
	if err != nil {
		return err
	}
	message, err := a.core.Send(ctx, session.ID, api.NewMessage{Text: text, Steer: o.steer})
	if err == nil && !o.noWait {
		explainDelay(a, session, o)
		err = awaitDelivery(ctx, a, session.ID, &message)
	}
	if err != nil {
		return err
	}
	if a.json {
		a.out.PrintJSON(message)
	}
	switch message.State {
	case api.MessageFailed:
		return api.Failure(codeNotDelivered, "the message was not delivered: %s", strings.TrimSpace(message.Error)).
			WithHint("%s", render.BudgetHint(session))
	case api.MessageUncertain:
		return api.Failure(codeNotDelivered, "the message may or may not have arrived").
			WithHint("look with `%s` before you send it again", render.InspectCommand(session))
	default:
		return nil
	}
}

// explainDelay says at once why a delivery may take long.
func explainDelay(a *app, s api.Session, o sendOptions) {
	const staysQueued = "it stays queued if you interrupt this"
	switch {
	case s.Status == api.Prompting:
		a.out.Notef("the session waits for an answer, and takes the message after that\nsee `andon inbox`; %s", staysQueued)
	case s.Status == api.Working && !s.StatusGuessed && !s.IsPlain() && !o.steer:
		a.out.Notef("the agent is working, and takes the message after this turn\n%s, so don't repeat it; a further message can break in with --steer, or return at once with --no-wait", staysQueued)
	}
}

func awaitDelivery(ctx context.Context, a *app, id string, message *api.Message) error {
	a.out.ShowProgress("the message is queued; waiting for the session to take it")
	for event, err := range a.core.Subscribe(ctx, api.EventQuery{SessionID: id, Types: []string{api.MessageSettled{}.EventType()}}) {
		if err != nil {
			return err
		}
		if settled, ok := event.Payload.(api.MessageSettled); ok && settled.ID == message.ID {
			message.State = settled.State
			message.Error = settled.Error
			break
		}
	}
	return nil
}
