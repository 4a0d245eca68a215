package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// allocate gives a stretch of a file its blocks, without writing to them.
func allocate(file *os.File, offset, length int64) error {
	return unix.Fallocate(int(file.Fd()), 0, offset, length)
}
