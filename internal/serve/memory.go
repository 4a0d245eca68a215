package serve

import (
	"net/http"
	"os"
	"runtime/debug"

	"github.com/andon/andon/internal/core/server/limits"
)

// heapTarget makes the collector work harder near this size, where it would otherwise let garbage double the heap.
const heapTarget = 144 << 20

// limitMemory bounds what clients can make the process hold. GOMEMLIMIT takes the place of heapTarget.
func limitMemory(s *http.Server) {
	limits.ConfigureServer(s)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(heapTarget)
	}
}
