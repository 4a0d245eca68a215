package cli

import (
	"context"
	"errors"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/attach"
	"github.com/andon/andon/internal/cli/render"
)

func attachCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "attach ID",
		Short: "Use a session's terminal from this one; Ctrl-] d detaches",
		Long: `Use a session's terminal from this one. To detach, press Ctrl-] and then d.
Press Ctrl-] twice to send one Ctrl-]. If the session ends, andon exits with the
session's exit code.

The session takes your terminal's size when you attach, resize or type. Its
history is written to your terminal's scrollback, again at each resize. If the
core goes away, andon keeps what you type and reconnects.

Only output that draws reaches your terminal: tmux answers the program's
queries, and the program can't set your window's title or read your clipboard.
It can copy to the clipboard (OSC 52) within four seconds of a key or click.
Your terminal's codes for Home, End and the function keys are translated for the
session's TERM.`,
		Example:           "  andon attach 3f",
		Args:              exactArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
		RunE: a.run(func(ctx context.Context, args []string) error {
			session, err := a.findSession(ctx, args[0])
			if err != nil {
				return err
			}
			if _, err := attach.TerminalSize(); err != nil {
				return err
			}
			session, err = awaitStart(ctx, a, session.ID, isLaunched)
			if err != nil {
				return err
			}
			return attachTerminal(ctx, a, session)
		}),
	}
}

// attachTerminal connects this terminal to a session until the user detaches or the session ends.
func attachTerminal(ctx context.Context, a *app, session api.Session) error {
	if !isLaunched(session) {
		return startFailure(session)
	}
	a.out.Notef("attached to %s; Ctrl-] d detaches", session.ID)
	// Catch these signals, so that the terminal is restored before the process exits.
	attached, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	err := attach.Run(attached, a.core, session)
	stop()
	if errors.Is(err, attach.ErrDetached) {
		a.out.Notef("detached from %s, which goes on", session.ID)
		return nil
	}
	if err != nil {
		return err
	}
	snapshot, err := a.core.Snapshot(ctx, session.ID)
	if err != nil {
		return err
	}
	a.out.Notef("%s has ended: %s", session.ID, render.Status(snapshot.Session))
	return exitCodeOf(snapshot.Session).unlessZero()
}
