package cli

import "github.com/spf13/cobra"

func (a *app) timelineCommands() []*cobra.Command {
	return []*cobra.Command{a.checkpointsCommand(), a.checkpointCommand(), a.rewindCommand(), a.forkCommand(), a.raceCommand()}
}
