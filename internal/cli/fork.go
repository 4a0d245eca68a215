package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func forkCommand(a *app) *cobra.Command {
	var o newOptions
	var checkpoint string
	cmd := &cobra.Command{
		Use:   "fork ID [PROMPT] [-- COMMAND...]",
		Short: "Start a new session from a checkpoint, with the same agent or another",
		Long: `Start a session with the files of another session's checkpoint, and print its
id. A Pi fork of a Pi session has its conversation, and waits for a PROMPT. Any
other agent gets the task and a summary of what has happened, and continues.
Settings that you leave out are copied from the original session.`,
		Example: `  andon fork 3f --at 2 "try it without the cache"
  andon fork 3f --agent claude`,
		Args:              requiredArgs(missingSessionMessage),
		ValidArgsFunction: a.completeID,
	}
	suggestDoubleDash(cmd)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		args, o.request.Command = splitAtDash(cmd, args)
		if err := requiredArgs(missingSessionMessage)(cmd, args); err != nil {
			return err
		}
		if err := o.fillRequest(args[1:]); err != nil {
			return err
		}
		return runFork(ctx, a, args[0], checkpoint, o)
	})
	flags := cmd.Flags()
	flags.StringVar(&checkpoint, "at", "", "the `checkpoint`'s number or id (default one made now)")
	flags.StringVar(&o.request.Agent, "agent", "", "the agent's `name`")
	flags.StringVar(&o.request.Title, "title", "", "a `title` for the session and its branch")
	flags.StringVar(&o.request.Runtime, "runtime", "", "the runtime's `name`")
	flags.StringVar(&o.request.Image, "image", "", "the sandbox's `image`")
	flags.StringVar(&o.request.Bead, "bead", "", "claim the bead with this `id`, once the first session has been stopped")
	addEnvFlag(cmd, &o.env)
	addSettingFlags(cmd, &o.request.Settings)
	addNoBudgetFlag(cmd, &o.request.Settings)
	completeFlag(cmd, "agent", a.completeAgents)
	return cmd
}

func runFork(ctx context.Context, a *app, prefix, checkpoint string, o newOptions) error {
	origin, err := a.findSession(ctx, prefix)
	if err != nil {
		return err
	}
	a.out.ShowProgress("saving the files")
	session, err := a.core.Fork(ctx, origin.ID, api.NewFork{Checkpoint: checkpoint, NewSession: o.request})
	if err != nil {
		return err
	}
	session, err = reportStart(ctx, a, session.ID, o.attach)
	if err == nil && !a.json && session.Fork.History && o.request.Prompt == "" {
		a.out.Notef("it has the conversation up to %s, and waits: andon send %s TEXT", session.Fork.Checkpoint, session.ID)
	}
	return err
}
