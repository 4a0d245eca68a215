package agent

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/gofrs/flock"
)

// TakeCore claims one of the machine's cores for an agent, by a lock in dir that lasts until release or
// our exit. One that gets none should yield the CPU: a crowd of agents would slow the echo of every
// terminal. While there is no crowd none does, since it would starve beside any build.
func TakeCore(dir string) (release func(), taken bool) {
	_ = os.MkdirAll(dir, 0o700) // Then no lock can be had.
	for core := range runtime.NumCPU() {
		lock := flock.New(filepath.Join(dir, strconv.Itoa(core)))
		if taken, _ := lock.TryLock(); taken {
			return func() { lock.Close() }, true
		}
	}
	return func() {}, false
}
