package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/cli/render"
)

// completionTimeout keeps a stuck core from freezing the user's shell.
const completionTimeout = 3 * time.Second

func completionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "completion {bash | zsh | fish}",
		Short: "Print a shell's completion script",
		Long:  `Print a shell's completion script. It also completes ids and agents.`,
		Example: `  source <(andon completion bash)    # in ~/.bashrc; needs bash-completion
  source <(andon completion zsh)     # in ~/.zshrc, after compinit
  andon completion fish | source     # in ~/.config/fish/config.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      oneOfValidArgs,
	}
	cmd.RunE = a.run(func(_ context.Context, args []string) error {
		switch args[0] {
		case "bash":
			return cmd.Root().GenBashCompletionV2(a.out.Stdout(), true)
		case "zsh":
			return cmd.Root().GenZshCompletion(a.out.Stdout())
		default:
			return cmd.Root().GenFishCompletion(a.out.Stdout(), true)
		}
	})
	return cmd
}

func completeFlag(cmd *cobra.Command, flag string, offer cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(flag, offer) // fails only for an unknown flag
}

func completeChoices(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// completeID completes a session id in the first argument only.
func (a *app) completeID(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeIDs(cmd, args, typed)
}

func (a *app) completeIDs(cmd *cobra.Command, args []string, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	sessions, _ := a.sessions(ctx) // with no core, there is nothing to offer
	for _, s := range sessions {
		if strings.HasPrefix(s.ID, typed) && !slices.Contains(args, s.ID) {
			offers = append(offers, cobra.CompletionWithDesc(s.ID, render.Escape(s.Title+" ("+render.Status(s)+")")))
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeEscalation(cmd *cobra.Command, args []string, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	open, _ := fetchOpenEscalations(ctx, a) // with no core, there is nothing to offer
	for _, e := range open {
		if len(args) == 0 && strings.HasPrefix(e.ID, typed) {
			offers = append(offers, cobra.CompletionWithDesc(e.ID, render.Request(e.Request)))
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeAgents(cmd *cobra.Command, _ []string, _ string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	workers, _ := fetchWorkers(ctx, a) // with no core, there is nothing to offer
	for _, worker := range workers {
		for _, agent := range worker.Agents {
			if worker.Online && agent.Installed {
				offers = append(offers, agent.Name)
			}
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}
