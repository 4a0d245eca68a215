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

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/disk"
	"github.com/andon/andon/internal/lib/folderlock"
)

// KeyFile is the file in a data folder with the secret by which a core recognizes that folder's worker.
const KeyFile = "worker.key"

const codeFolderInUse = "worker_folder_in_use"

// lockFolder keeps a second worker out of a data folder.
func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	inUse := api.Failure(codeFolderInUse, "another worker, or a core's built-in one, is already using the data folder %s", dir).
		WithHint("end it, or pass another --data")
	return folderlock.Acquire(ctx, filepath.Join(dir, "worker.lock"), inUse)
}

// loadKey returns the secret in KeyFile, and creates that file on first use.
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
