package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/console"
	"github.com/andon/andon/internal/config"
)

// app is what all commands share: the global flags, the console and the connection to the core.
type app struct {
	out                  *console.Console
	dataFlag, configFlag string
	json                 bool

	parsed bool           // whether cobra accepted the command line
	core   *client.Client // nil until connect
}

// run wraps a command's body for RunE. It records that the body was reached, since any earlier error is a usage
// error.
func (a *app) run(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a.parsed = true
		return body(cmd.Context(), args)
	}
}

func (a *app) dataDir() string {
	return absolutePath(cmp.Or(a.dataFlag, os.Getenv("ANDON_DATA"), config.DefaultDataDir()))
}

// configFile returns the path of the config file, and whether the user named it. A named file must exist.
func (a *app) configFile() (path string, named bool) {
	path = cmp.Or(a.configFlag, os.Getenv("ANDON_CONFIG"))
	return absolutePath(cmp.Or(path, config.DefaultFile())), path != ""
}

// absolutePath returns the absolute form of a path. If the current folder no longer exists, it returns the path
// unchanged, and the code that opens it reports the error.
func absolutePath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
