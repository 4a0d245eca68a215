// Package jsonfile reads and atomically replaces files that hold one JSON value.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/andon/andon/internal/lib/disk"
)

// smallestBlock is the least space that a file system gives a file that is not empty.
const smallestBlock = 4096

// Read decodes the file into value. For a missing file, the error wraps fs.ErrNotExist.
func Read(path string, value any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// Write replaces the file, all or nothing, with one that only its owner can read. The folder must exist.
// A small file that exists already can be replaced even on a full disk.
func Write(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	err = disk.WriteFile(path, content)
	if !disk.IsFull(err) || len(content) > smallestBlock {
		return err
	}
	old, statErr := os.Stat(path)
	if statErr != nil {
		return err
	}
	return overwrite(path, content, int(old.Size()))
}

// overwrite reuses the block that the file already has. It pads the content with spaces,
// so that a single write is enough. Between a write and a truncation, the file would not be valid JSON.
func overwrite(path string, content []byte, oldSize int) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	padding := bytes.Repeat([]byte{' '}, max(oldSize-len(content), 0))
	_, err = file.Write(append(padding, content...))
	return errors.Join(err, file.Sync(), file.Close())
}
