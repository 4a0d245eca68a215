package disk

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// WriteFile replaces a file, all or nothing, with one that only its owner can read.
// Once it has returned, a power cut loses neither the content nor the name.
// On macOS, os.File.Sync is F_FULLFSYNC.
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
	_ = folder.Sync() // Some file systems can't sync a folder, and the file is in place all the same.
	return nil
}

// ReplaceJSON is WriteFile for a small JSON file that must also be replaced on a full disk.
// There it writes over the old content, within the block that the file already has.
func ReplaceJSON(path string, content []byte) error {
	const smallestBlock = 4096
	err := WriteFile(path, content)
	if !IsFull(err) || len(content) > smallestBlock {
		return err
	}
	old, statErr := os.Stat(path)
	if statErr != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	// One write leaves valid JSON at every moment, which a write and a truncation would not.
	padding := bytes.Repeat([]byte{' '}, max(int(old.Size())-len(content), 0))
	_, err = file.Write(append(padding, content...))
	return errors.Join(err, file.Sync(), file.Close())
}
