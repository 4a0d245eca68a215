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

// Reserve is a file that only takes up space, so that some can be freed when the disk is full.
// It is safe for concurrent use.
type Reserve struct {
	path string
	mu   sync.Mutex
}

// NewReserve names a reserve. Refill creates it.
func NewReserve(path string) *Reserve { return &Reserve{path: path} }

// sizes returns how large the reserve is, and how large it should be.
func (r *Reserve) sizes(s space) (now, whole int64) {
	if info, err := os.Stat(r.path); err == nil {
		now = info.Size()
	}
	return now, min(maxReserve, s.total/8)
}

// Refill grows the reserve to its whole size, or as far as it can without filling the disk.
func (r *Reserve) Refill() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := spaceOf(filepath.Dir(r.path))
	if err != nil {
		return err
	}
	now, whole := r.sizes(s)
	growth := min(whole-now, s.free-2*s.lowWaterMark())
	if growth <= 0 {
		return nil
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	err = allocate(file, now, growth)
	if errors.Is(err, errors.ErrUnsupported) {
		// Zeros would take no space on a file system that compresses.
		_, err = io.CopyN(file, rand.Reader, growth)
	}
	return errors.Join(err, file.Close())
}

// Release frees up to size bytes, and reports whether it freed any. It leaves
// the fraction keep of the whole reserve in place.
func (r *Reserve) Release(size int64, keep float64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := spaceOf(filepath.Dir(r.path))
	if err != nil {
		return false
	}
	now, whole := r.sizes(s)
	left := max(now-size, int64(keep*float64(whole)))
	return left < now && os.Truncate(r.path, left) == nil
}

// ReleaseIfNeeded frees all of the reserve if the disk has less free space than that.
func (r *Reserve) ReleaseIfNeeded() {
	if s, err := spaceOf(filepath.Dir(r.path)); err == nil && s.free < maxReserve {
		r.Release(maxReserve, 0)
	}
}
