package serve

import (
	"context"
	"fmt"
	"os"

	"github.com/andon/andon/internal/core"
)

// Restore fills a data folder's empty store or, given its URL, an empty database, from a backup.
func Restore(ctx context.Context, dataDir, database, backup string) error {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return fmt.Errorf("can't use the data folder: %w\nchoose another with --data", err)
	}
	return core.Restore(ctx, core.Options{DataDir: dataDir, Database: database}, backup)
}

// Move takes a data folder's store to an empty database.
func Move(ctx context.Context, dataDir, database string) error {
	return core.Move(ctx, core.Options{DataDir: dataDir, Database: database})
}
