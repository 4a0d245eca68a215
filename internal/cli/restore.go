package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/serve"
)

func restoreCommand(a *app) *cobra.Command {
	var r serve.RestoreOptions
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty store from a backup",
		Long: `Fill an empty store from a backup of either kind of database. No core may be
running on the store, and a store that has events is never overwritten. Named
tokens and signed-in browsers are not restored, because a backup does not know
which of them were revoked later.`,
		Example: `  andon restore monday.backup
  andon restore monday.backup --database postgres://andon@db.example.com/andon`,
		Args: exactArgs("name the backup's file"),
		RunE: a.run(func(ctx context.Context, args []string) error {
			a.out.ShowProgress("restoring")
			r.DataDir = a.dataDir()
			r.Database = cmp.Or(r.Database, os.Getenv(databaseVariable))
			r.Backup = args[0]
			if err := r.Run(ctx); err != nil {
				return err
			}
			printStoreReady(a, "restored", r.Database)
			return nil
		}),
	}
	cmd.Flags().StringVar(&r.Database, "database", "", "restore to this PostgreSQL `URL` (default $ANDON_DATABASE, or the data folder)")
	cmd.Flags().BoolVar(&r.KeepTokens, "keep-tokens", false, "let the backup's tokens work again, even those that were revoked later")
	return cmd
}

// printStoreReady says how to start a core on a store that was just restored or moved.
func printStoreReady(a *app, how, database string) {
	switch {
	case a.json:
		a.out.PrintJSON(map[string]bool{how: true})
	case database == "":
		a.out.Printf("The store is %s. Start the core with %s, or %s.", how, a.commandHint(), a.commandHint("serve"))
	default:
		a.out.Printf("The store is %s. Start the core with %s.", how, a.commandHint("serve", "--database", "URL"))
	}
}
