package serve

import (
	"context"
	"fmt"
	"os"

	"github.com/andon/andon/internal/core/datadir"
)

// Restoration fills a data folder's empty store or, given its URL, an empty database, from a backup.
type Restoration struct {
	DataDir, Database, Backup string
	KeepTokens                bool // those in the backup work again, even if they have been revoked since
}

// Run restores all or nothing.
func (r Restoration) Run(ctx context.Context) error {
	if err := os.MkdirAll(r.DataDir, 0o700); err != nil {
		return fmt.Errorf("can't use the data folder: %w\nchoose another with --data", err)
	}
	return datadir.Restore(ctx, datadir.Location{DataDir: r.DataDir, Database: r.Database}, r.Backup, r.KeepTokens)
}

// Move takes a data folder's store to an empty database.
func Move(ctx context.Context, dataDir, database string) error {
	return datadir.Move(ctx, datadir.Location{DataDir: dataDir, Database: database})
}
