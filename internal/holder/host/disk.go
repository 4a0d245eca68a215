package host

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Disk implements agent.Disk with the file system of this machine.
type Disk struct{}

// ReadFile returns at most limit bytes of a regular file, starting at offset, and the file's size.
func (Disk) ReadFile(path string, offset, limit int64) (data []byte, size int64, err error) {
	// Without O_NONBLOCK, opening a FIFO would wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a plain file", path)
	}
	data, err = io.ReadAll(io.NewSectionReader(file, offset, limit))
	return data, info.Size(), err
}

// WriteFile writes a file that only its owner can read, and creates any missing parent folders.
func (Disk) WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// Resolve returns the file that a write to an absolute path would reach. Unlike filepath.EvalSymlinks,
// it also follows dangling symlinks, because the file may not exist yet.
func (Disk) Resolve(path string) (string, error) {
	const maxSymlinks = 40
	resolved := "/"
	rest := strings.Split(path, "/")
	symlinks := 0
	for len(rest) > 0 {
		next := filepath.Join(resolved, rest[0])
		target, err := os.Readlink(next)
		rest = rest[1:]
		if err != nil || symlinks == maxSymlinks {
			resolved = next
			continue
		}
		symlinks++
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, nil
}
