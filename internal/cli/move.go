package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/serve"
)

func moveCommand(a *app) *cobra.Command {
	var database string
	cmd := &cobra.Command{
		Use:   "move --database URL",
		Short: "Move the data folder's SQLite store to PostgreSQL",
		Long: `Move the data folder's SQLite store to an empty PostgreSQL database. Run andon
shutdown first; sessions keep running. Cursors and tokens stay valid. The old
file is kept, but no core will open it again.`,
		Example: `  andon shutdown
  andon move --database postgres://andon@db.example.com/andon`,
		Args: exactArgs(),
		RunE: a.run(func(ctx context.Context, _ []string) error {
			database = cmp.Or(database, os.Getenv(databaseVariable))
			if database == "" {
				return usageError("name the database with --database postgres://…")
			}
			a.out.ShowProgress("moving")
			if err := serve.Move(ctx, a.dataDir(), database); err != nil {
				return err
			}
			printStoreReady(a, "moved", database)
			return nil
		}),
	}
	cmd.Flags().StringVar(&database, "database", "", "the PostgreSQL `URL` (default $ANDON_DATABASE)")
	return cmd
}
