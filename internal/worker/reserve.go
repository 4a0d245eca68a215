package worker

import (
	"path/filepath"
	"sync"

	"github.com/andon/andon/internal/disk"
)

// spareSpace is disk space that is kept for removals. Removing a session is how a user frees
// space, and it needs some first, to find out whether any work would be lost.
type spareSpace struct {
	reserve *disk.Reserve
	lent    sync.RWMutex // read-locked by each removal
}

func newSpareSpace(dataDir string) *spareSpace {
	return &spareSpace{reserve: disk.NewReserve(filepath.Join(dataDir, "worker.reserve"))}
}

// refill takes the space back, unless a removal is using it.
func (s *spareSpace) refill() {
	if s.lent.TryLock() {
		defer s.lent.Unlock()
		_ = s.reserve.Refill() // The next heartbeat tries again.
	}
}

// lend frees the space while use runs, if the disk has little else.
func (s *spareSpace) lend(use func()) {
	defer s.refill()
	s.lent.RLock()
	defer s.lent.RUnlock()
	s.reserve.ReleaseIfNeeded()
	use()
}
