package removal

import (
	"sync"

	"github.com/andon/andon/internal/lib/disk"
)

// spareSpace is disk space that is reserved for removals. Removing a session is how a user frees
// space, but a removal itself first needs some space, to find out whether any work would be lost.
type spareSpace struct {
	file  string
	inUse sync.RWMutex // read-locked by each removal
}

// refill reserves the space again, unless a removal is using it.
func (s *spareSpace) refill() {
	if !s.inUse.TryLock() {
		return
	}
	defer s.inUse.Unlock()
	_ = disk.NewReserve(s.file).Refill() // The next heartbeat tries again.
}

// withSpaceFreed frees the space while use runs, if the disk is nearly full.
func (s *spareSpace) withSpaceFreed(use func()) {
	defer s.refill()
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	disk.NewReserve(s.file).ReleaseIfNeeded()
	use()
}
