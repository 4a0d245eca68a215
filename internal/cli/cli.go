// Package cli is the andon command. Start at rootCommand, which lists the subcommands. Each subcommand has a file
// with its help, its flags and its code, and app holds what they share.
//
// The CLI reaches the core, which is Andon's server, only through package client. Results go to stdout; progress,
// notices and errors go to stderr.
package cli

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/cli/console"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/serve"
)

// Execute runs the command in os.Args, and returns its exit code.
func Execute(runtimes serve.Runtimes) int {
	a := &app{out: console.New()}
	root := rootCommand(a, runtimes)
	root.SetArgs(allowEmptyBeadFlag(os.Args[1:]))
	cmd, err := root.ExecuteC()
	a.out.ClearProgress()
	err = cmp.Or(err, a.out.Err())
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if isUsageError(err) || !a.parsed {
		a.printError(usageError("%w", err).WithHint("see `%s --help`", cmd.CommandPath()))
		return exitUsage
	}
	a.printError(err)
	return exitFailure
}

// Commands returns the andon command with all of its subcommands, for reading their help. They can't be run.
func Commands() *cobra.Command { return rootCommand(&app{}, nil) }

// rootCommand returns the andon command with all of its subcommands. To add a command, add it to a group here.
func rootCommand(a *app, runtimes serve.Runtimes) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := openCommand(a)
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.Version = version()

	flags := root.PersistentFlags()
	flags.StringVar(&a.dataFlag, "data", "", "data `folder` (default $ANDON_DATA, or "+render.Path(config.DefaultDataDir())+")")
	flags.StringVar(&a.configFlag, "config", "", "config `file` (default $ANDON_CONFIG, or "+render.Path(config.DefaultFile())+")")
	flags.BoolVar(&a.json, "json", false, "print JSON")

	addGroup(root, "Sessions:", newCommand(a), lsCommand(a), showCommand(a), sendCommand(a), attachCommand(a), logsCommand(a),
		diffCommand(a), execCommand(a), setCommand(a), waitCommand(a), cancelCommand(a), stopCommand(a), resumeCommand(a), rmCommand(a))
	addGroup(root, "Backlog and landing:", beadsCommand(a), dispatchCommand(a), landCommand(a))
	addGroup(root, "The timeline:", checkpointsCommand(a), checkpointCommand(a), rewindCommand(a), forkCommand(a), raceCommand(a),
		searchCommand(a), exportCommand(a))
	addGroup(root, "Escalations:", inboxCommand(a), approveCommand(a), denyCommand(a), answerCommand(a), rulesCommand(a))
	addGroup(root, "Inside a session:", reportCommand(a), askCommand(a), hookCommand(a))
	addGroup(root, "For other programs:", rpcCommand(a), mcpCommand(a))
	addGroup(root, "The core:", serveCommand(a, runtimes), serviceCommand(a), shutdownCommand(a), doctorCommand(a))
	addGroup(root, "Workers and tokens:", workerCommand(a, runtimes), workersCommand(a), tokenCommand(a))
	addGroup(root, "The store:", backupCommand(a), restoreCommand(a), moveCommand(a), pruneCommand(a))
	root.AddCommand(versionCommand(a), completionCommand(a))
	root.AddCommand(helpTopics()...)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// withListSubcommand adds the subcommand list, which does the same as cmd itself.
func withListSubcommand(cmd *cobra.Command, short string) *cobra.Command {
	cmd.Args = exactArgs()
	cmd.AddCommand(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   short,
		Example: "  andon " + cmd.Name() + " list --json",
		Args:    cmd.Args,
		RunE:    cmd.RunE,
	})
	return cmd
}
