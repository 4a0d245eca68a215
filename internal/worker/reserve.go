package worker

import (
	"path/filepath"
	"sync"

	"github.com/andon/andon/internal/lib/disk"
)

// spareSpace is disk space that is kept for removals. Removing a session is how a user frees
// space, and it needs some first, to find out whether any work would be lost.
type spareSpace struct {
	lent sync.RWMutex // read-locked by each removal
}

func reserveIn(dataDir string) *disk.Reserve {
	return disk.NewReserve(filepath.Join(dataDir, "worker.reserve"))
}

// refill takes the space back, unless a removal is using it.
func (s *spareSpace) refill(dataDir string) {
	if s.lent.TryLock() {
		defer s.lent.Unlock()
		_ = reserveIn(dataDir).Refill() // The next heartbeat tries again.
	}
}

// lend frees the space while use runs, if the disk has little else.
func (s *spareSpace) lend(dataDir string, use func()) {
	defer s.refill(dataDir)
	s.lent.RLock()
	defer s.lent.RUnlock()
	reserveIn(dataDir).ReleaseIfNeeded()
	use()
}
