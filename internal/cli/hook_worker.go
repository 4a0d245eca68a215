package cli

import (
	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/serve"
)

func (a *app) workerCommands(runtimes serve.Runtimes) []*cobra.Command {
	return []*cobra.Command{a.workerCommand(runtimes), a.workersCommand()}
}
