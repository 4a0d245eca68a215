package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/cli/attach"
	"github.com/andon/andon/internal/cli/console"
)

type newOptions struct {
	request     api.NewSession
	env, labels []string
	fromBead    bool
	noWorktree  bool
	attach      bool
}

func newCommand(a *app) *cobra.Command {
	var o newOptions
	cmd := &cobra.Command{
		Use:   "new [PROMPT] [-- COMMAND...]",
		Short: "Start a session in a new worktree",
		Long: `Start a session in a new worktree, print its id, and wait until it is running.
It runs in the worktree's copy of the current folder, with this shell's
variables.

A PROMPT needs --agent, a COMMAND, or default_agent in the config. Only --agent
shell runs a prompt as a command. A PROMPT of - is read from stdin. A COMMAND
that starts a Claude Code or Codex conversation makes a session of that agent.

With --bead, the agent gets the bead's text, followed by any PROMPT. Only a full
id starts a bead without asking. If there is no terminal to ask on, the matching
beads are listed and the exit code is 1.

If the session can't start, or its program fails within about half a second, the
cause is printed and the exit code is 1. The session stays listed, unless its
folder does not exist. Its alert stays in the inbox, unless the cause was
printed on a terminal. If the session needs you first, as for a trust dialog,
the question and how to answer it are printed, and the exit code is 0.`,
		Example: `  andon new --agent claude "fix the flaky checkout test"
  andon new --agent pi --bead shop-4f2
  andon new --agent pi --bead "flaky checkout"    # choose among the matches
  andon new --attach
  andon wait "$(andon new -- make test)"          # exits with make's code`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	suggestDoubleDash(cmd)
	cmd.RunE = a.run(func(ctx context.Context, args []string) error {
		args, o.request.Command = splitAtDash(cmd, args)
		o.fromBead = cmd.Flags().Changed("bead")
		if err := o.fillRequest(args); err != nil {
			return err
		}
		return runNew(ctx, a, o)
	})
	flags := cmd.Flags()
	addRepoFlag(cmd, &o.request.Repo)
	flags.StringVar(&o.request.Bead, "bead", "", "claim the bead with this `id`; with search words or nothing, choose from a list")
	flags.StringVar(&o.request.Agent, "agent", "", "the `name` of a built-in or configured agent (default the config's default_agent for a prompt or a bead, otherwise "+api.DefaultAgent+")")
	flags.StringVar(&o.request.Title, "title", "", "a `title` for the session and its branch")
	flags.StringVar(&o.request.Base, "base", "", "the `branch` or commit to start from (default the current commit)")
	flags.BoolVar(&o.noWorktree, "no-worktree", false, "run in the folder itself, which need not be a repository")
	addEnvFlag(cmd, &o.env)
	flags.StringVar(&o.request.Runtime, "runtime", "", "the runtime's `name`: tmux, or the sandbox docker, kubernetes or microvm (default "+api.DefaultRuntime+")")
	flags.StringVar(&o.request.Image, "image", "", "the sandbox's `image` (default the image in the config)")
	flags.BoolVar(&o.request.Offline, "offline", false, "turn the sandbox's network off")
	flags.StringArrayVar(&o.labels, "label", nil, "run only on a worker with the label `NAME=VALUE` (repeatable)")
	addSettingFlags(cmd, &o.request.Settings)
	flags.BoolVar(&o.request.MaySpawn, "may-spawn", false, "let its agent start sessions that ask for approvals, and watch those")
	flags.BoolVar(&o.attach, "attach", false, "attach as soon as it has a terminal, to watch its setup; Ctrl-] d detaches")
	cmd.MarkFlagsMutuallyExclusive("base", "no-worktree")
	completeFlag(cmd, "agent", a.completeAgents)
	return cmd
}

// fillRequest fills in the request from the rest of the command line.
func (o *newOptions) fillRequest(prompt []string) (err error) {
	r := &o.request
	if r.Agent != "" && len(r.Command) > 0 {
		return usageError("give --agent or a command after --, not both")
	}
	if o.noWorktree {
		r.Worktree = new(false)
	}
	r.Env, err = parseEnv(o.env)
	if err != nil {
		return err
	}
	r.Labels, err = parseLabels(o.labels)
	if err != nil {
		return err
	}
	if o.attach {
		size, err := attach.TerminalSize()
		if err != nil {
			return err
		}
		r.Cols = size.Cols
		r.Rows = size.Rows
	}
	if len(prompt) > 0 {
		r.Prompt, err = console.ReadMessage(prompt, os.Stdin)
	}
	return err
}

// chooseAgent applies the default agent. A prompt with no agent is an error, because the session would be a shell,
// and would run the prompt as a command.
func (o *newOptions) chooseAgent(defaultAgent string) error {
	r := &o.request
	if r.Agent != "" || len(r.Command) > 0 || r.Prompt == "" && !o.fromBead {
		return nil
	}
	r.Agent = defaultAgent
	if r.Agent == "" && r.Prompt != "" {
		return usageError("say who takes the prompt, as with --agent claude, or set default_agent in the config; --agent shell runs it as a command")
	}
	return nil
}

func runNew(ctx context.Context, a *app, o newOptions) error {
	info, err := a.ensureCore(ctx, "")
	if err != nil {
		return err
	}
	if err := o.chooseAgent(info.DefaultAgent); err != nil {
		return err
	}
	if o.request.Repo != "" || !info.ForAgent() { // For an agent's token, the core uses that session's repo.
		o.request.Repo = normalizeRepo(o.request.Repo)
	}
	if o.fromBead && (!info.ForAgent() || o.request.Bead == "") { // An agent's token can't search the backlog.
		o.request.Bead, err = chooseBead(ctx, a, o.request.Repo, o.request.Bead)
		if err != nil {
			return err
		}
	}
	session, err := a.core.CreateSession(ctx, o.request)
	if err != nil {
		return err
	}
	session, err = reportStart(ctx, a, session.ID, o.attach)
	if hadNoFolder(session) {
		_, _ = a.core.Remove(ctx, session.ID, api.RemoveOptions{}) // At worst it stays listed, like any other failed start.
	}
	return err
}

// hadNoFolder reports whether a session failed because its folder does not exist. Such a session has nothing to
// inspect or resume.
func hadNoFolder(s api.Session) bool {
	return s.EndReason == api.Failed && s.Worktree == nil && !isLaunched(s) && strings.HasPrefix(s.Error, "there is no folder ")
}
