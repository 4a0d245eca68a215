// Package limits keeps HTTP clients from using up the core's memory, however many they
// are and however slowly they send or read. It runs in the core, around every request.
//
// Memory is reserved before it is used, from pools of a fixed size. When a pool is full,
// stalled clients are dropped; if there are none, the request is refused with ErrBusy.
//
// Start with Limits in this file, then Request, which takes one request through the pools.
// load.go has the classes of routes, and connections.go limits connections between requests.
package limits

import (
	"net/http"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/memory"
)

// The memory that each kind of request is assumed to take, not counting a large body or response.
const (
	requestCost = 32 << 10
	streamCost  = 48 << 10
	// TerminalCost includes one frame of terminal output, and the output that a remote worker has sent in advance.
	TerminalCost = 192 << 10
	downloadCost = 384 << 10
	// SmallSize is the largest body, response or message that those costs include.
	SmallSize = 16 << 10
)

const (
	// stallGrace is how long a transfer may take before its client can be dropped to make room.
	stallGrace = time.Second
	// StallTimeout is how long one write may take before its client is dropped, even if there is room.
	StallTimeout = 20 * time.Second
	// MemoryTimeout is how long a request waits for memory before it is refused.
	MemoryTimeout = 2 * time.Second
	// decodeTimeout is how long a body that has arrived waits for the memory to decode it. It is
	// longer than MemoryTimeout, because that memory is held by the core's own work, not by clients.
	decodeTimeout = 30 * time.Second
)

// ErrBusy refuses a request for which there is no memory, or whose queue is too long.
var ErrBusy = api.Unavailable(api.CodeBusy, "the core has no room for this request now: too many others are under way").
	WithHint("try again in a few seconds")

// Limits holds the budgets that all requests share. Each kind of work has its
// own, so that a flood of one kind leaves the others working.
type Limits struct {
	writeProblem func(http.ResponseWriter, error)

	// Each request in progress is counted in exactly one of these pools.
	requests memory.Pool // ordinary requests
	controls memory.Pool // requests that type, stop or check health, which must work under load
	refusals memory.Pool // requests that found no room, while they are being refused
	streams  memory.Pool // event streams, terminals, keyboards and downloads
	workers  memory.Pool // the connections of remote workers

	// A request that is larger than SmallSize also uses these.
	uploads   memory.Pool // large bodies
	decoding  memory.Pool // what a large body grows to while it is handled
	responses memory.Pool // large responses and events, until they are sent

	// These limit how many responses are built at once. See Load for which route uses which.
	streamReads, logReads, storeReads, diffs, workerReads semaphore
}

// New returns the limits of one process. writeProblem is called to send the error response when a request is refused.
func New(writeProblem func(http.ResponseWriter, error)) *Limits {
	return &Limits{
		writeProblem: writeProblem,

		requests: memory.Pool{Size: 768 * requestCost, Grace: stallGrace},
		controls: memory.Pool{Size: 256 * requestCost, Grace: stallGrace},
		refusals: memory.Pool{Size: 128 * requestCost},
		streams:  memory.Pool{Size: 1024 * streamCost, Grace: stallGrace},
		workers:  memory.Pool{Size: 512 * streamCost},

		uploads:   memory.Pool{Size: 24 << 20, Grace: stallGrace},
		decoding:  memory.Pool{Size: 32 << 20, Overdraft: true},
		responses: memory.Pool{Size: 32 << 20, Grace: stallGrace, Overdraft: true},

		streamReads: newSemaphore(3),
		logReads:    newSemaphore(2),
		storeReads:  newSemaphore(3),
		diffs:       newSemaphore(4),
		workerReads: newSemaphore(16),
	}
}

// Serve calls handler within the limits, or refuses the request.
// The handler's ResponseWriter is a *Request, which FromContext also returns.
func (l *Limits) Serve(w http.ResponseWriter, r *http.Request, handler http.HandlerFunc) {
	req := newRequest(l, w, r, new(memory.Client))
	req.pool = l.initialPool(r)
	defer req.release()
	cost := requestCost + extraHeaderCost(r)
	if !req.pool.Reserve(r.Context(), req.client, cost, 0) {
		req.pool = &l.refusals
		if !req.pool.Reserve(r.Context(), req.client, cost, 0) {
			panic(http.ErrAbortHandler) // There is no room even for a refusal, so close the connection.
		}
		handler = func(http.ResponseWriter, *http.Request) { req.RefuseUnread(ErrBusy) }
	}
	req.run(handler)
}

// initialPool returns the pool that a request starts in. It looks at the last
// part of the path, because the request has not been matched to a route yet.
func (l *Limits) initialPool(r *http.Request) *memory.Pool {
	lastPart := r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]
	switch r.Method + " " + lastPart {
	case "POST input", "POST stop", "POST cancel", "POST shutdown", "GET health", "GET ready":
		return &l.controls
	}
	return &l.requests
}

// extraHeaderCost returns the memory that a request's URL and headers take beyond SmallSize.
func extraHeaderCost(r *http.Request) int {
	const (
		urlCopies = 2
		perField  = 128
	)
	cost := urlCopies * len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			cost += perField + len(name) + len(value)
		}
	}
	return max(0, cost-SmallSize)
}
