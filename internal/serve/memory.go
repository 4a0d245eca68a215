package serve

import (
	"net/http"
	"os"
	"runtime/debug"

	"github.com/andon/andon/internal/core/server/limits"
)

// heapTarget is a soft memory limit. Near it, the garbage collector runs more often, and does not let the heap
// double.
const heapTarget = 144 << 20

// limitMemory limits how much memory clients can make the process use. GOMEMLIMIT overrides heapTarget.
func limitMemory(s *http.Server) {
	limits.ConfigureServer(s)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(heapTarget)
	}
}
