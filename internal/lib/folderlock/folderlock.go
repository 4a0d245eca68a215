// Package folderlock keeps a second core, or a second worker, out of a data folder.
package folderlock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

// lockTimeout outlasts a child that a killed owner had just forked. Until that
// runs its program, it shares the owner's lock and its ports.
const lockTimeout = 3 * time.Second

// Take locks a file in a data folder. If another process keeps it locked, the error is held.
func Take(ctx context.Context, path string, held error) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(path)
	switch _, err := lock.TryLockContext(ctx, 10*time.Millisecond); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, held
	case err != nil:
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	return lock, nil
}
