package host

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Disk is this machine's files.
type Disk struct{}

// ReadFile gives up to limit bytes of a plain file from an offset, and the file's size.
func (Disk) ReadFile(path string, offset, limit int64) (data []byte, size int64, err error) {
	// Opening a FIFO would otherwise wait for a writer.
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

// WriteFile writes a private file, and makes its folders.
func (Disk) WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// Resolve gives the file that a write to an absolute path would reach. It follows
// links a step at a time, dangling ones too, since the file may not exist yet.
func (Disk) Resolve(path string) (string, error) {
	const maxLinks = 40
	reached, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(reached, rest[0])
		target, err := os.Readlink(next)
		rest = rest[1:]
		if err != nil || links == maxLinks {
			reached = next
			continue
		}
		links++
		if filepath.IsAbs(target) {
			reached = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return reached, nil
}
