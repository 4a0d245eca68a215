package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/serve"
)

func (a *app) restoreCommand() *cobra.Command {
	var database string
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty store from a backup",
		Long: `Fill an empty store from a backup of either kind of database. No core may be
running on it, and a store that has events is never overwritten.`,
		Args: cobra.ExactArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			a.progress.show("restoring")
			database = cmp.Or(database, os.Getenv(databaseVariable))
			return a.filled("restored", database, serve.Restore(ctx, a.dataDir(), database, args[0]))
		}),
	}
	cmd.Flags().StringVar(&database, "database", "", "restore to this PostgreSQL `URL` (default $ANDON_DATABASE, or the data folder)")
	return cmd
}

// filled tells how to use a store that was just filled, unless that failed.
func (a *app) filled(how, database string, err error) error {
	switch {
	case err != nil:
	case a.json:
		a.printJSON(map[string]bool{how: true})
	case database == "":
		a.printf("The store is %s. Start the core with `andon`, or `andon serve`.", how)
	default:
		a.printf("The store is %s. Start the core with `andon serve --database URL`.", how)
	}
	return err
}
