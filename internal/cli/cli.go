// Package cli is the andon command, a file for each subcommand. It reaches the
// core only through package client. Results go to stdout; progress, notices
// and errors go to stderr.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/serve"
)

// Exit codes of our own. wait, attach and exec also pass on a program's.
const (
	exitFailure = 1
	exitUsage   = 2
	exitTimeout = 124 // as timeout(1)
)

// Execute runs the command in os.Args, and gives its exit code.
func Execute(runtimes serve.Runtimes) int {
	a := &app{console: newConsole()}
	root := a.commands(runtimes)
	root.SetArgs(allowBareBead(os.Args[1:]))
	cmd, err := root.ExecuteC()
	a.progress.clear()
	err = cmp.Or(err, a.stdout.err)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if _, ok := errors.AsType[usageError](err); ok || !a.parsed {
		a.report(fmt.Errorf("%w\nsee `%s --help`", err, cmd.CommandPath()))
		return exitUsage
	}
	a.report(err)
	return exitFailure
}

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

func (c exitCode) unlessZero() error {
	if c == 0 {
		return nil
	}
	return c
}

// usageError is a mistake in the command line that cobra can't see.
type usageError string

func (e usageError) Error() string { return string(e) }

// app is what the commands share.
type app struct {
	*console
	dataFlag, configFlag string
	json                 bool

	parsed bool           // cobra accepted the command line
	core   *client.Client // nil until connect
}

func (a *app) commands(runtimes serve.Runtimes) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := a.openCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version()

	flags := root.PersistentFlags()
	flags.StringVar(&a.dataFlag, "data", "", "data `folder` (default $ANDON_DATA, or "+homeAsTilde(config.DefaultDataDir())+")")
	flags.StringVar(&a.configFlag, "config", "", "config `file` (default $ANDON_CONFIG, or "+homeAsTilde(config.DefaultFile())+")")
	flags.BoolVar(&a.json, "json", false, "print JSON")

	addGroup(root, "Sessions:", a.newCommand(), a.lsCommand(), a.showCommand(), a.sendCommand(), a.attachCommand(), a.logsCommand(),
		a.diffCommand(), a.execCommand(), a.setCommand(), a.waitCommand(), a.cancelCommand(), a.stopCommand(), a.resumeCommand(), a.rmCommand())
	addGroup(root, "From backlog to base:", a.beadsCommand(), a.dispatchCommand(), a.landCommand())
	addGroup(root, "The timeline:", a.checkpointsCommand(), a.checkpointCommand(), a.rewindCommand(), a.forkCommand(), a.raceCommand(),
		a.searchCommand(), a.exportCommand())
	addGroup(root, "Escalations:", a.inboxCommand(), a.approveCommand(), a.denyCommand(), a.answerCommand(), a.rulesCommand())
	addGroup(root, "Inside a session:", a.reportCommand(), a.askCommand(), a.hookCommand())
	addGroup(root, "For other programs:", a.rpcCommand(), a.mcpCommand())
	addGroup(root, "The core:", a.serveCommand(runtimes), a.serviceCommand(), a.shutdownCommand(), a.doctorCommand())
	addGroup(root, "A fleet and a team:", a.workerCommand(runtimes), a.workersCommand(), a.tokenCommand())
	addGroup(root, "The store:", a.backupCommand(), a.restoreCommand(), a.moveCommand(), a.pruneCommand())
	root.AddCommand(a.versionCommand(), a.completionCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// listing gives a command that lists things the subcommand list, which does the same.
func listing(cmd *cobra.Command, short string) *cobra.Command {
	cmd.Args = exactly()
	cmd.AddCommand(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: short, Example: "  andon " + cmd.Name() + " list --json", Args: cmd.Args, RunE: cmd.RunE,
	})
	return cmd
}

// run adapts a command's body. Any error from before it is a usage error.
func (a *app) run(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.parsed = true
		return body(cmd.Context(), args)
	}
}

func (a *app) dataDir() string {
	return absolute(cmp.Or(a.dataFlag, os.Getenv("ANDON_DATA"), config.DefaultDataDir()))
}

// configFile also says if the user named the file, which must then exist.
func (a *app) configFile() (path string, named bool) {
	path = cmp.Or(a.configFlag, os.Getenv("ANDON_CONFIG"))
	return absolute(cmp.Or(path, config.DefaultFile())), path != ""
}

// absolute leaves a path as it is if the current folder is gone, for its user to report.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// connect sets a.core. It makes no request.
func (a *app) connect() (err error) {
	if a.core != nil {
		return nil
	}
	if err := a.rejoinSession(); err != nil {
		return err
	}
	a.core, err = client.Find(a.dataDir())
	if err != nil {
		return err
	}
	a.core.OnOutage = func(error) { a.notef("lost the core; waiting for it to come back") }
	return nil
}

// remote reports whether the core is one that the environment names, and so not ours to start.
func remote() bool { return os.Getenv(client.URLVariable) != "" }
