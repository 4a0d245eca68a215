package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// allocate reserves the disk blocks for a range of a file, without writing to them.
func allocate(file *os.File, offset, length int64) error {
	return unix.Fallocate(int(file.Fd()), 0, offset, length)
}
