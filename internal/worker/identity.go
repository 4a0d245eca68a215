package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// lockPatience outlasts a child that a killed worker had just forked, and which
// shares its lock until it runs its program.
const lockPatience = 3 * time.Second

// lockFolder keeps a second worker out of a data folder.
func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "worker.lock"))
	switch _, err := lock.TryLockContext(ctx, 10*time.Millisecond); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("another worker, or a core's built-in one, is already using the data folder %s\nend it, or pass another --data", dir)
	case err != nil:
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	return lock, nil
}

// loadKey gives the secret by which a core knows this data folder, and makes it on first use.
func loadKey(dir string) (string, error) {
	path := filepath.Join(dir, "worker.key")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(rand.Text() + "\n")
		err = renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	}
	if err != nil {
		return "", fmt.Errorf("can't use the worker's key: %w", err)
	}
	return strings.TrimSpace(string(text)), nil
}
