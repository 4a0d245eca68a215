// Package folderlock keeps two cores (Andon's servers) or two workers from using the same data folder.
package folderlock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

// lockTimeout is how long to wait for the lock. A killed owner may have just forked a child,
// which shares the owner's lock and ports until it executes its own program.
const lockTimeout = 3 * time.Second

const pollInterval = 10 * time.Millisecond

// Acquire locks a file in a data folder. It returns errHeld if another process keeps the file locked.
func Acquire(ctx context.Context, path string, errHeld error) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(path)
	_, err := lock.TryLockContext(ctx, pollInterval)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, errHeld
	case err != nil:
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	return lock, nil
}
