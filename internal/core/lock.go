package core

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lockPatience outlasts a child that a killed core had just forked. Until that
// runs its program, it shares the core's lock and its port.
const lockPatience = 3 * time.Second

// lockFolder keeps a second core out of a data folder.
func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "core.lock"))
	switch _, err := lock.TryLockContext(ctx, 10*time.Millisecond); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("another core is already using the data folder %s\n"+
			"run andon to open it, andon shutdown to end it, or pass another --data", dir)
	case err != nil:
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	return lock, nil
}
