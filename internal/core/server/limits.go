package server

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/memory"
	"github.com/andon/andon/internal/workerrpc"
)

// The memory that each kind of request is assumed to take, beside a large body or answer.
const (
	requestCost  = 32 << 10
	streamCost   = 48 << 10
	terminalCost = 192 << 10 // with a frame, and what a remote worker has sent ahead
	downloadCost = 384 << 10
	// smallSize is the largest body, answer or message that those costs include.
	smallSize = 16 << 10
)

const (
	// stallGrace is how long a client may take over a transfer before it can be dropped to make room.
	stallGrace = time.Second
	// roomTimeout is how long a request waits for memory before it is refused.
	roomTimeout = 2 * time.Second
	// decodeTimeout is longer, because a body that has arrived waits only for the core's own work.
	decodeTimeout = 30 * time.Second
	// maxLaneQueue is how many requests may wait for each lane.
	maxLaneQueue = 150
	// laneTimeout is how long a new request waits in that queue. Behind large answers, even a short queue is slow.
	laneTimeout = 20 * time.Second
)

var errBusy = api.Unavailable(api.CodeBusy, "the core has no room for this request now: too many others are under way").
	WithHint("try again in a few seconds")

// limits are the budgets that all requests share. Each use has its own, so that a flood of one kind leaves the others working.
type limits struct {
	requests memory.Pool
	controls memory.Pool // the requests that type, stop and probe
	refusals memory.Pool // the requests that found no room, while they are told so
	streams  memory.Pool // event streams, terminals, keyboards and downloads
	workers  memory.Pool // their connections
	uploads  memory.Pool // large bodies
	decoding memory.Pool // what a large body grows to while it is handled
	answers  memory.Pool // large answers and events, until they are sent

	followers, logReads, storeReads, diffs, otherReads lane
}

func newLimits() *limits {
	return &limits{
		requests: memory.Pool{Size: 768 * requestCost, Grace: stallGrace},
		controls: memory.Pool{Size: 256 * requestCost, Grace: stallGrace},
		refusals: memory.Pool{Size: 128 * requestCost},
		streams:  memory.Pool{Size: 1024 * streamCost, Grace: stallGrace},
		workers:  memory.Pool{Size: 512 * streamCost},
		uploads:  memory.Pool{Size: 24 << 20, Grace: stallGrace},
		decoding: memory.Pool{Size: 32 << 20, Overdraft: true},
		answers:  memory.Pool{Size: 32 << 20, Grace: stallGrace, Overdraft: true},

		followers:  lane{turns: make(chan struct{}, 3)},
		logReads:   lane{turns: make(chan struct{}, 2)},
		storeReads: lane{turns: make(chan struct{}, 3)},
		diffs:      lane{turns: make(chan struct{}, 4)},
		otherReads: lane{turns: make(chan struct{}, 16)},
	}
}

// poolOf returns the pool that a request starts in. It goes by the path, because no route has been chosen yet.
func (l *limits) poolOf(r *http.Request) *memory.Pool {
	switch r.Method + " " + r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:] {
	case "POST input", "POST stop", "POST cancel", "POST shutdown", "GET health", "GET ready":
		return &l.controls
	}
	return &l.requests
}

// needs is what a route takes beyond an ordinary request.
type needs struct {
	lane *lane        // nil for none
	pool *memory.Pool // where it moves to if it lasts; otherwise nil
	cost int
}

func (l *limits) needsOf(r *http.Request, pattern string) needs {
	switch pattern {
	case "GET /health", "GET /ready", "GET /info":
		return needs{}
	case "GET " + workerrpc.Path:
		return needs{pool: &l.workers, cost: streamCost}
	case "GET /events", "GET /sessions/{id}/events":
		if !wantsEventStream(r.Header.Get("Accept")) {
			return needs{lane: &l.logReads}
		}
		if query := r.URL.Query(); query.Get("terminal") != "" || query.Get("chat") != "" {
			return needs{&l.followers, &l.streams, terminalCost}
		}
		return needs{&l.followers, &l.streams, streamCost}
	case "GET /sessions/{id}/stream":
		return needs{&l.storeReads, &l.streams, terminalCost}
	case "GET /sessions/{id}/keyboard":
		return needs{&l.storeReads, &l.streams, streamCost}
	case "GET /sessions/{id}/files/{path...}", "GET /sessions/{id}/recording", "GET /backup":
		return needs{&l.otherReads, &l.streams, downloadCost}
	case "GET /sessions/{id}/diff", "GET /sessions/{id}/land":
		return needs{lane: &l.diffs}
	case "GET /search":
		return needs{lane: &l.logReads}
	case "GET /sessions", "GET /sessions/{id}", "GET /sessions/{id}/checkpoints", "GET /sessions/{id}/comments",
		"GET /escalations", "GET /rules", "GET /races", "GET /races/{id}", "GET /tokens", "GET /workers", "GET /metrics":
		return needs{lane: &l.storeReads}
	}
	if strings.HasPrefix(pattern, "GET ") {
		// These may wait for a worker, so they must not hold up the reads of the store.
		return needs{lane: &l.otherReads}
	}
	if strings.Contains(pattern, "/comments") {
		return needs{lane: &l.diffs} // Saving a comment reads the diff.
	}
	return needs{}
}

// lane limits how many answers are built at once, since the size of one is known only afterwards.
type lane struct {
	turns  chan struct{}
	queued atomic.Int32
}

// enterOrRefuse is enter for a new request, which is refused if the queue is long or slow.
func (l *lane) enterOrRefuse(ctx context.Context) error {
	defer l.queued.Add(-1)
	if l.queued.Add(1) > maxLaneQueue {
		return errBusy
	}
	select {
	case l.turns <- struct{}{}:
		return nil
	case <-time.After(laneTimeout):
		return errBusy
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lane) enter(ctx context.Context) error {
	select {
	case l.turns <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *lane) leave() { <-l.turns }
