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

// app is what the commands share.
type app struct {
	out                  *console.Console
	dataFlag, configFlag string
	json                 bool

	parsed bool           // cobra accepted the command line
	core   *client.Client // nil until connect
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
