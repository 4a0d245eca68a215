package limits

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/memory"
)

const (
	jsonType    = "application/json"
	problemType = "application/problem+json"

	// nestedResponseCopies is how many copies there are of the response to a JSON-RPC call: it is decoded, and encoded twice more.
	nestedResponseCopies = 3
	// maxDrain is how much of a refused body is read and discarded before the connection is closed.
	maxDrain = 4 * api.MaxBody
)

var errDropped = errors.New("the client stalled, and its memory was needed")

// Request keeps one HTTP request within the limits. It is also the request's ResponseWriter.
//
// It buffers a JSON response until the handler has returned. That way a response for which
// there is no room can still be replaced by a refusal, and a client that reads slowly keeps
// only the response's bytes in memory, not everything that the handler built them from.
type Request struct {
	http.ResponseWriter
	limits  *Limits
	request *http.Request
	client  *memory.Client
	control *http.ResponseController
	parent  *Request // the JSON-RPC request that made this call, or nil

	pool  *memory.Pool // holds the request's base cost; nil if it has a parent
	queue *semaphore   // nil unless the request holds a slot

	wroteHeader bool // the handler has started its response
	buffering   bool // the response is being collected in buffer
	status      int
	buffer      []byte
	overflowed  bool // there was no room for the response
	bodyUnread  bool // the response is a refusal, and the client may still be sending
	nestedCost  int  // the memory that the responses to its JSON-RPC calls take
}

func newRequest(l *Limits, w http.ResponseWriter, r *http.Request, client *memory.Client) *Request {
	return &Request{ResponseWriter: w, limits: l, request: r, client: client, control: http.NewResponseController(w)}
}

type requestKey struct{}

// FromContext returns the Request of a handler that was called by Limits.Serve.
func FromContext(ctx context.Context) *Request {
	req, _ := ctx.Value(requestKey{}).(*Request)
	return req
}

// run calls the handler, and then sends the response if it was buffered.
func (req *Request) run(handler http.HandlerFunc) {
	ctx := context.WithValue(req.request.Context(), requestKey{}, req)
	handler(req, req.request.WithContext(ctx))
	req.finish()
}

// Nested wraps a handler for the calls that a JSON-RPC request makes. The calls share the
// request's memory, and their responses count against it until its own response is built.
func (req *Request) Nested(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call := newRequest(req.limits, w, r, req.client)
		call.parent = req
		defer call.leaveQueue()
		call.run(handler)
	}
}

// Admit waits until the request has the memory and the queue slot that this load needs. Call it before the route's
// handler runs.
func (req *Request) Admit(r *http.Request, load Load) error {
	needed := req.limits.budgetFor(r, load)
	if needed.pool != nil && req.parent == nil {
		if !needed.pool.Reserve(r.Context(), req.client, needed.cost+extraHeaderCost(r), MemoryTimeout) {
			return ErrBusy
		}
		req.pool.ReleaseAll(req.client)
		req.pool = needed.pool
	}
	if needed.queue == nil {
		return nil
	}
	if err := needed.queue.acquireOrRefuse(r.Context()); err != nil {
		return err
	}
	req.queue = needed.queue
	return nil
}

func (req *Request) leaveQueue() {
	if req.queue != nil {
		req.queue.release()
		req.queue = nil
	}
}

// release frees all the memory and the queue slot that the request holds.
func (req *Request) release() {
	req.leaveQueue()
	req.ReleaseBody()
	req.limits.responses.ReleaseAll(req.client)
	req.pool.ReleaseAll(req.client)
}

// waitForClient runs a transfer that the client can stall. If the client stalls while memory is low, a pool calls
// drop, which must end the transfer.
func (req *Request) waitForClient(drop func(), transfer func() error) error {
	req.client.BeginWait(drop)
	err := transfer()
	dropped := req.client.EndWait()
	if dropped {
		return errDropped
	}
	return err
}

func (req *Request) interruptReads() {
	_ = req.control.SetReadDeadline(time.Now()) // The connection may have closed.
}

func (req *Request) interruptTransfers() {
	req.interruptReads()
	_ = req.control.SetWriteDeadline(time.Now()) // The connection may have closed.
}

// Unwrap returns the underlying writer, so that a stream can flush and a WebSocket can take over the connection.
func (req *Request) Unwrap() http.ResponseWriter { return req.ResponseWriter }

// WriteHeader starts the response. A response that is not JSON is passed through at once.
func (req *Request) WriteHeader(status int) {
	if req.wroteHeader {
		return
	}
	contentType := req.Header().Get("Content-Type")
	req.wroteHeader = true
	req.status = status
	req.buffering = contentType == jsonType || contentType == problemType
	if !req.buffering {
		req.leaveQueue()
		req.ResponseWriter.WriteHeader(status)
	}
}

func (req *Request) Write(data []byte) (int, error) {
	req.WriteHeader(http.StatusOK)
	if !req.buffering {
		return len(data), req.waitForClient(req.interruptTransfers, func() error { return req.send(data) })
	}
	if req.overflowed {
		return len(data), nil
	}
	if req.reserveBuffer(len(data)) {
		req.buffer = append(req.buffer, data...)
	} else {
		req.overflowed = true
	}
	return len(data), nil
}

func (req *Request) send(data []byte) error {
	_, err := req.ResponseWriter.Write(data)
	return err
}

// reserveBuffer takes memory for size more bytes of the response. It does
// not wait for room, because the request still holds a slot of its queue.
func (req *Request) reserveBuffer(size int) bool {
	if req.status == http.StatusServiceUnavailable {
		return true // A refusal is small, and must not itself be refused.
	}
	total := len(req.buffer) + size
	if req.parent != nil {
		size *= nestedResponseCopies
		req.parent.nestedCost += size
		total = req.parent.nestedCost
	} else if req.nestedCost >= size {
		// The memory that the calls reserved is more than enough for the combined response.
		req.limits.responses.Release(req.client, req.nestedCost-size)
		return true
	}
	if total <= SmallSize {
		return true
	}
	return req.limits.responses.Reserve(req.request.Context(), req.client, size, 0)
}

// RefuseUnread refuses a request whose body has not been read to its end.
func (req *Request) RefuseUnread(problem error) {
	req.bodyUnread = req.request.ContentLength != 0 && req.parent == nil
	req.limits.writeProblem(req, problem)
}

// finish sends the buffered response, or a refusal if there was no room for it.
func (req *Request) finish() {
	req.leaveQueue()
	if req.parent == nil {
		req.ReleaseBody()
	}
	if req.overflowed {
		req.wroteHeader = false
		req.overflowed = false
		req.buffer = nil
		req.limits.writeProblem(req, ErrBusy)
	}
	if req.buffering {
		_ = req.waitForClient(req.interruptTransfers, req.sendBuffer) // The client may have gone.
	}
}

func (req *Request) sendBuffer() error {
	if req.request.Method != http.MethodHead {
		req.Header().Set("Content-Length", strconv.Itoa(len(req.buffer)))
	}
	mustDrain := req.bodyUnread && req.request.ProtoMajor == 1
	if mustDrain {
		req.Header().Set("Connection", "close")
		_ = req.control.EnableFullDuplex() // If this fails, the body is not drained, and nothing worse happens.
	}
	req.ResponseWriter.WriteHeader(req.status)
	if err := req.send(req.buffer); err != nil {
		return err
	}
	if req.parent != nil {
		return nil
	}
	// net/http would flush after the handler returns, but a stalled client could not be dropped there.
	if err := req.control.Flush(); err != nil {
		return err
	}
	if mustDrain {
		return req.drainBody()
	}
	return nil
}

// drainBody discards the rest of the body. Closing a connection that has unread bytes
// resets it, and a client that is still sending would then never see the refusal.
func (req *Request) drainBody() error {
	if err := req.control.SetReadDeadline(time.Now().Add(BodyTimeout)); err != nil {
		return err
	}
	_, err := io.CopyN(io.Discard, req.request.Body, maxDrain)
	return err
}
