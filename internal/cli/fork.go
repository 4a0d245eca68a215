package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
)

func (a *app) forkCommand() *cobra.Command {
	var o newOptions
	var checkpoint string
	cmd := &cobra.Command{
		Use:   "fork ID [PROMPT] [-- COMMAND...]",
		Short: "Start a new session from a checkpoint, with the same agent or another",
		Long: `Start a session with the files of another's checkpoint, and print its id. Pi takes up
Pi's conversation, and waits for a PROMPT. Any other agent is handed the task and what
has happened so far, and goes on. What you leave out is as in the first session.`,
		Example: `  andon fork 3f --at 2 "try it without the cache"
  andon fork 3f --agent claude`,
		Args:              needsID,
		ValidArgsFunction: a.completeID,
	}
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, o.request.Command = args[:dash], args[dash:]
		}
		if err := needsID(cmd, args); err != nil {
			return err
		}
		if err := o.complete(args[1:]); err != nil {
			return err
		}
		return a.fork(ctx, args[0], api.NewFork{Checkpoint: checkpoint, NewSession: o.request})
	})
	flags := cmd.Flags()
	flags.StringVar(&checkpoint, "at", "", "the `checkpoint`'s number or id (default one made now)")
	flags.StringVar(&o.request.Agent, "agent", "", "the agent's `name`")
	flags.StringVar(&o.request.Title, "title", "", "a `title` for the session and its branch")
	flags.StringVar(&o.request.Runtime, "runtime", "", "the runtime's `name`")
	flags.StringVar(&o.request.Image, "image", "", "the sandbox's `image`")
	flags.StringVar(&o.request.Bead, "bead", "", "claim the bead with this `id`, once the first session has been stopped")
	flags.StringArrayVar(&o.env, "env", nil, "set `NAME=VALUE`, or pass on this shell's NAME (repeatable)")
	addSettingFlags(cmd, &o.request.Settings)
	_ = cmd.RegisterFlagCompletionFunc("agent", a.completeAgents) // fails only for an unknown flag
	return cmd
}

func (a *app) fork(ctx context.Context, prefix string, request api.NewFork) error {
	origin, err := a.find(ctx, prefix)
	if err != nil {
		return err
	}
	a.progress.show("saving the files")
	session, err := a.core.Fork(ctx, origin.ID, request)
	if err != nil {
		return err
	}
	if !a.json {
		a.printf("%s", session.ID) // at once, so that an interrupted wait still leaves it
	}
	if _, err = a.awaitStart(ctx, session.ID, up); err != nil {
		return err
	}
	session, err = a.confirmStart(ctx, session.ID, time.Now().Add(startGrace))
	if a.json && session.ID != "" {
		a.printJSON(session)
	} else if err == nil && session.Fork.History && request.Prompt == "" {
		a.notef("it has the conversation up to %s, and waits: andon send %s TEXT", session.Fork.Checkpoint, session.ID)
	}
	return err
}
