// Package disk helps Andon's processes survive a full disk, a power cut or a kill. It has checks for
// free space, a Reserve of space to free in an emergency, a durable WriteFile, and temporary folders that are cleaned up.
package disk

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxLowWaterMark is the free space below which a disk counts as full. The limit is lower on a tiny disk.
const maxLowWaterMark = 1 << 20

// space is the size of a file system and how much of it this user can still fill, in bytes.
type space struct{ total, free int64 }

func spaceOf(dir string) (space, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return space{}, err
	}
	blocks := stat.Bavail
	if os.Geteuid() == 0 {
		blocks = stat.Bfree
	}
	if stat.Files > 0 && stat.Ffree == 0 {
		blocks = 0 // There are no free inodes, so no file can be created.
	}
	blockSize := uint64(stat.Bsize) // Its type differs between systems.
	return space{total: int64(stat.Blocks * blockSize), free: int64(blocks * blockSize)}, nil
}

func (s space) lowWaterMark() int64 { return min(maxLowWaterMark, s.total/16) }

// IsLowOnSpace reports whether the disk that holds dir has almost no space left.
func IsLowOnSpace(dir string) bool {
	s, err := spaceOf(dir)
	return err == nil && s.free < s.lowWaterMark()
}

// IsFull reports whether an error was caused by a full disk or an exceeded quota.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
