package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) sendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send ID [TEXT...]",
		Short: "Send a message, or raw input, to a session",
		Long: `Send a message to a session, and wait until it is delivered. With one of the
flags below, type into its terminal instead. With no TEXT, or -, read stdin.`,
		Example: `  andon send 3f "now add a test"
  andon send 3f < review.md
  andon send 3f --keys C-c Up Enter
  andon send 3f --signal TERM`,
		Args:              needsID,
		ValidArgsFunction: a.completeID,
	}
	modes := map[api.InputMode]*bool{
		api.InputKeys:    cmd.Flags().Bool("keys", false, "TEXT is key names, such as C-c, Up or Enter"),
		api.InputLiteral: cmd.Flags().Bool("literal", false, "type TEXT exactly, with no Enter"),
		api.InputPaste:   cmd.Flags().Bool("paste", false, "paste TEXT, with no Enter"),
		api.InputSignal:  cmd.Flags().Bool("signal", false, "TEXT is a signal for the foreground job, such as INT"),
	}
	cmd.MarkFlagsMutuallyExclusive("keys", "literal", "paste", "signal")
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if len(args) == 1 && isTerminal(os.Stdin) {
			return usageError("there is nothing to send: give the text, or pipe it in")
		}
		session, err := a.find(ctx, args[0])
		if err != nil {
			return err
		}
		for mode, chosen := range modes {
			if *chosen {
				return a.sendInput(ctx, session.ID, mode, args[1:])
			}
		}
		return a.sendMessage(ctx, session.ID, args[1:])
	})
	return cmd
}

func (a *app) sendInput(ctx context.Context, id string, mode api.InputMode, words []string) error {
	keys, err := readText(words)
	if err != nil {
		return err
	}
	if mode == api.InputSignal {
		keys = "SIG" + strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(keys)), "SIG")
	}
	if err := a.core.Input(ctx, id, api.Input{Mode: mode, Keys: keys}); err != nil || !a.json {
		return err
	}
	a.printJSON(api.InputSent{Mode: mode, Length: len(keys)})
	return nil
}

func (a *app) sendMessage(ctx context.Context, id string, words []string) error {
	text, err := readMessage(words)
	if err != nil {
		return err
	}
	message, err := a.core.SendMessage(ctx, id, text)
	if err != nil {
		return err
	}
	a.progress.show("the message is queued; waiting for the session to take it")
	for event, err := range a.core.Subscribe(ctx, api.EventQuery{SessionID: id, Types: []string{api.MessageSettled{}.EventType()}}) {
		if err != nil {
			return err
		}
		if settled, ok := event.Payload.(api.MessageSettled); ok && settled.ID == message.ID {
			message.State, message.Error = settled.State, settled.Error
			break
		}
	}
	if a.json {
		a.printJSON(message)
	}
	switch message.State {
	case api.MessageDelivered:
		return nil
	case api.MessageUncertain:
		return fmt.Errorf("the message may or may not have arrived\nlook with `andon attach %s` before you send it again", id)
	default:
		return fmt.Errorf("the message was not delivered: %s", message.Error)
	}
}

// readMessage is readText without the newline that ends a file: a message gets its own Enter.
func readMessage(words []string) (string, error) {
	text, err := readText(words)
	return strings.TrimRight(text, "\r\n"), err
}

// readText joins the words, or reads stdin if there are none or just a dash.
func readText(words []string) (string, error) {
	text := strings.Join(words, " ")
	if len(words) == 0 || text == "-" {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, api.MaxText+1))
		if err != nil {
			return "", fmt.Errorf("can't read stdin: %w", err)
		}
		text = string(data)
	}
	switch {
	case len(text) > api.MaxText:
		return "", fmt.Errorf("the text is over the limit of %d bytes\nput it in a file in the worktree, and send the file's name", api.MaxText)
	case !utf8.ValidString(text):
		return "", errors.New("the text is not UTF-8, and would arrive changed\nconvert it first, as with iconv")
	}
	return text, nil
}
