package serve

import (
	"context"
	"os"

	"github.com/andon/andon/internal/core/datadir"
)

// RestoreOptions describes a restore from a backup. The target is the database at the URL in Database. If Database is
// "", the target is the data folder's store. The target must have no events.
type RestoreOptions struct {
	DataDir, Database, Backup string
	KeepTokens                bool // the backup's tokens work again, even those that were revoked later
}

// Run restores the backup. If it fails, nothing is restored.
func (r RestoreOptions) Run(ctx context.Context) error {
	if err := os.MkdirAll(r.DataDir, 0o700); err != nil {
		return unusableFolder(err)
	}
	return datadir.Restore(ctx, datadir.Location{DataDir: r.DataDir, Database: r.Database}, r.Backup, r.KeepTokens)
}

// Move moves a data folder's store to an empty database.
func Move(ctx context.Context, dataDir, database string) error {
	return datadir.Move(ctx, datadir.Location{DataDir: dataDir, Database: database})
}
