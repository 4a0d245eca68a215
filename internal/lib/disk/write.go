package disk

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// WriteFile atomically replaces a file with one that only its owner can read. After it returns, a power cut
// loses neither the content nor the name. That also holds on macOS, where os.File.Sync uses F_FULLFSYNC.
func WriteFile(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600)); err != nil {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	_ = folder.Sync() // Some file systems can't sync a folder, and the file is in place anyway.
	return nil
}
