package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// maxReserve is the size of a reserve, unless that is more than an eighth of the disk.
const maxReserve = 8 << 20

// Reserve is a file that only takes up space, so that space can be freed when the disk is full.
// It is safe for concurrent use.
type Reserve struct {
	path string
	mu   sync.Mutex
}

// NewReserve returns the reserve at a path. The file is not created until Refill.
func NewReserve(path string) *Reserve { return &Reserve{path: path} }

// sizes returns the reserve's current size, and the size that it should have.
func (r *Reserve) sizes(s space) (current, target int64) {
	if info, err := os.Stat(r.path); err == nil {
		current = info.Size()
	}
	return current, min(maxReserve, s.total/8)
}

// Refill grows the reserve to its target size, or as far as it can without filling the disk.
func (r *Reserve) Refill() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := spaceOf(filepath.Dir(r.path))
	if err != nil {
		return err
	}
	current, target := r.sizes(s)
	growth := min(target-current, s.free-2*s.lowWaterMark())
	if growth <= 0 {
		return nil
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	err = allocate(file, current, growth)
	if errors.Is(err, errors.ErrUnsupported) {
		// Write random bytes, because zeros would take no space on a file system that compresses.
		_, err = io.CopyN(file, rand.Reader, growth)
	}
	return errors.Join(err, file.Close())
}

// Release frees up to size bytes, and reports whether it freed any. keep is the fraction of the target size, from 0 to
// 1, that must remain in the reserve.
func (r *Reserve) Release(size int64, keep float64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := spaceOf(filepath.Dir(r.path))
	if err != nil {
		return false
	}
	current, target := r.sizes(s)
	left := max(current-size, int64(keep*float64(target)))
	if left >= current {
		return false
	}
	return os.Truncate(r.path, left) == nil
}

// ReleaseIfNeeded frees the whole reserve if the disk has less than maxReserve bytes free.
func (r *Reserve) ReleaseIfNeeded() {
	if s, err := spaceOf(filepath.Dir(r.path)); err == nil && s.free < maxReserve {
		r.Release(maxReserve, 0)
	}
}
