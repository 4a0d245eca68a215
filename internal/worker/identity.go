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

	"github.com/gofrs/flock"

	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/folderlock"
)

// KeyFile holds the secret by which a core knows a data folder.
const KeyFile = "worker.key"

// lockFolder keeps a second worker out of a data folder.
func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	taken := fmt.Errorf("another worker, or a core's built-in one, is already using the data folder %s\nend it, or pass another --data", dir)
	return folderlock.Take(ctx, filepath.Join(dir, "worker.lock"), taken)
}

// loadKey gives the secret by which a core knows this data folder, and makes it on first use.
func loadKey(dir string) (string, error) {
	path := filepath.Join(dir, KeyFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(rand.Text() + "\n")
		err = disk.WriteFile(path, text)
	}
	if err != nil {
		return "", fmt.Errorf("can't use the worker's key: %w", err)
	}
	return strings.TrimSpace(string(text)), nil
}
