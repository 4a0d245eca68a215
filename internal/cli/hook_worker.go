package cli

import (
	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/serve"
)

func (a *app) workerCommands(serve.Runtimes) []*cobra.Command { return nil }
