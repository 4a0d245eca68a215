package holder

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/gofrs/flock"
)

// claimCPU takes one of the lock files in dir for an agent. There is one such file for each of the machine's CPUs.
// The lock lasts until release is called or the process exits.
//
// An agent that gets no CPU should run at low priority, because many agents at once would slow the echo in every
// terminal. The first few agents keep their normal priority, because any build would
// otherwise take all CPU time from them.
func claimCPU(dir string) (release func(), claimed bool) {
	_ = os.MkdirAll(dir, 0o700) // If this fails, so does every lock.
	for cpu := range runtime.NumCPU() {
		lock := flock.New(filepath.Join(dir, strconv.Itoa(cpu)))
		if locked, _ := lock.TryLock(); locked {
			return func() { lock.Close() }, true
		}
	}
	return func() {}, false
}
