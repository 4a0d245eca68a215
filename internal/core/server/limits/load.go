package limits

import (
	"net/http"
	"strings"

	"github.com/andon/andon/internal/lib/memory"
)

// Load is the kind of work that a route does. It decides which budgets the route's requests use.
type Load int

const (
	// Light never waits in a queue. It is for write requests, and for reads with a tiny response.
	Light Load = iota
	// WorkerRead is a read that may wait for a worker. It has its own queue, so that it does not delay a StoreRead.
	WorkerRead
	// StoreRead is a read that needs only the database.
	StoreRead
	// LogRead is a read that may scan much of the event log.
	LogRead
	// Diff is a request that reads a session's diff, which can be very large.
	Diff
	// Events reads the event log. The response is one page, or a stream if the client asks for that.
	Events
	// Terminal streams a terminal.
	Terminal
	// Keyboard is a WebSocket that receives input.
	Keyboard
	// Download sends a file of any size.
	Download
	// WorkerConnection is the WebSocket of a remote worker.
	WorkerConnection
)

// EventStreamType is the media type of server-sent events.
const EventStreamType = "text/event-stream"

// WantsEventStream reports whether an Accept header asks for server-sent events.
func WantsEventStream(accept string) bool {
	return strings.Contains(strings.ToLower(accept), EventStreamType)
}

// budget is what a request needs beyond what Limits.Serve has reserved for it.
type budget struct {
	queue *semaphore   // held until the response is built, or starts to stream; nil for none
	pool  *memory.Pool // the pool that a long-lived request moves to; nil if it stays where it is
	cost  int          // what it takes from that pool
}

func (l *Limits) budgetFor(r *http.Request, load Load) budget {
	switch load {
	case WorkerRead:
		return budget{queue: &l.workerReads}
	case StoreRead:
		return budget{queue: &l.storeReads}
	case LogRead:
		return budget{queue: &l.logReads}
	case Diff:
		return budget{queue: &l.diffs}
	case Events:
		return l.eventsBudget(r)
	case Terminal:
		return budget{queue: &l.storeReads, pool: &l.streams, cost: TerminalCost}
	case Keyboard:
		return budget{queue: &l.storeReads, pool: &l.streams, cost: streamCost}
	case Download:
		return budget{queue: &l.workerReads, pool: &l.streams, cost: downloadCost}
	case WorkerConnection:
		return budget{pool: &l.workers, cost: streamCost}
	default:
		return budget{}
	}
}

func (l *Limits) eventsBudget(r *http.Request) budget {
	if !WantsEventStream(r.Header.Get("Accept")) {
		return budget{queue: &l.logReads}
	}
	if query := r.URL.Query(); query.Get("terminal") != "" || query.Get("chat") != "" {
		return budget{queue: &l.streamReads, pool: &l.streams, cost: TerminalCost}
	}
	return budget{queue: &l.streamReads, pool: &l.streams, cost: streamCost}
}
