package cli

import "github.com/spf13/cobra"

func (a *app) timelineCommands() []*cobra.Command { return nil }
