package server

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

var errDropped = errors.New("the client stalled, and its memory was needed")

// exchange keeps one request within the limits, and is its ResponseWriter.
//
// It holds a JSON answer back until the handler has returned. So an answer that
// finds no room can still be refused, and a slow reader keeps only the bytes alive.
type exchange struct {
	http.ResponseWriter
	limits  *limits
	request *http.Request
	client  *memory.Client
	control *http.ResponseController
	outer   *exchange // of the JSON-RPC request that made this call, or nil

	pool *memory.Pool // has the request's own cost
	lane *lane        // nil once its answer is built

	started    bool // the handler has begun to answer
	held       bool // and the answer is held back
	status     int
	answer     []byte
	noRoom     bool // for the answer
	bodyUnread bool // the answer is a refusal, and the client may still be sending
	callsCost  int  // of the answers to its JSON-RPC calls
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

// serve calls a handler within the limits, or refuses the request.
func (l *limits) serve(w http.ResponseWriter, r *http.Request, handler http.HandlerFunc) {
	e := &exchange{ResponseWriter: w, limits: l, request: r, client: new(memory.Client), control: http.NewResponseController(w), pool: l.poolOf(r)}
	defer e.release()
	if !e.pool.Reserve(r.Context(), e.client, requestCost+extraHeaderCost(r), 0) {
		e.pool = &l.refusals
		if !e.pool.Reserve(r.Context(), e.client, requestCost+extraHeaderCost(r), 0) {
			panic(http.ErrAbortHandler)
		}
		handler = func(http.ResponseWriter, *http.Request) { e.refuseUnread(errBusy) }
	}
	handler(e, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, e)))
	e.finish()
}

// nest returns a handler for the calls of a JSON-RPC request, whose answers add up until the request's own is built.
func (e *exchange) nest(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call := &exchange{ResponseWriter: w, limits: e.limits, request: r, client: e.client, control: http.NewResponseController(w), outer: e}
		defer call.leaveLane()
		handler(call, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, call)))
		call.finish()
	}
}

// extraHeaderCost is zero for ordinary headers.
func extraHeaderCost(r *http.Request) int {
	const perField = 128
	cost := 2 * len(r.RequestURI)
	for name, values := range r.Header {
		for _, value := range values {
			cost += perField + len(name) + len(value)
		}
	}
	return max(0, cost-smallSize)
}

// admit takes what a route needs before its handler runs.
func (e *exchange) admit(r *http.Request, pattern string) error {
	needs := e.limits.needsOf(r, pattern)
	if needs.pool != nil && e.outer == nil {
		if !needs.pool.Reserve(r.Context(), e.client, needs.cost+extraHeaderCost(r), roomTimeout) {
			return errBusy
		}
		e.pool.ReleaseAll(e.client)
		e.pool = needs.pool
	}
	if needs.lane == nil {
		return nil
	}
	if err := needs.lane.enterOrRefuse(r.Context()); err != nil {
		return err
	}
	e.lane = needs.lane
	return nil
}

func (e *exchange) leaveLane() {
	if e.lane != nil {
		e.lane.leave()
		e.lane = nil
	}
}

func (e *exchange) releaseBody() {
	e.limits.uploads.ReleaseAll(e.client)
	e.limits.decoding.ReleaseAll(e.client)
}

func (e *exchange) release() {
	e.leaveLane()
	e.releaseBody()
	e.limits.answers.ReleaseAll(e.client)
	e.pool.ReleaseAll(e.client)
}

// waitForClient runs a transfer that the client can hold up. If it does while memory is short, drop is called to end it.
func (e *exchange) waitForClient(drop func(), transfer func() error) error {
	e.client.BeginWait(drop)
	err := transfer()
	if e.client.EndWait() {
		return errDropped
	}
	return err
}

func (e *exchange) stopReading() { _ = e.control.SetReadDeadline(time.Now()) } // The connection may have closed.

func (e *exchange) stopTransfers() {
	e.stopReading()
	_ = e.control.SetWriteDeadline(time.Now()) // The same.
}

// Unwrap lets streams flush, and a WebSocket take the connection.
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

func (e *exchange) WriteHeader(status int) {
	if e.started {
		return
	}
	contentType := e.Header().Get("Content-Type")
	e.started, e.status, e.held = true, status, contentType == jsonType || contentType == errBusy.ContentType("")
	if !e.held {
		e.leaveLane()
		e.ResponseWriter.WriteHeader(status)
	}
}

func (e *exchange) Write(data []byte) (int, error) {
	e.WriteHeader(http.StatusOK)
	if !e.held {
		return len(data), e.waitForClient(e.stopTransfers, func() error { return e.send(data) })
	}
	e.noRoom = e.noRoom || !e.reserveAnswer(len(data))
	if !e.noRoom {
		e.answer = append(e.answer, data...)
	}
	return len(data), nil
}

func (e *exchange) send(data []byte) error {
	_, err := e.ResponseWriter.Write(data)
	return err
}

// reserveAnswer does not wait for room, since that would hold up the lane.
func (e *exchange) reserveAnswer(size int) bool {
	if e.status == http.StatusServiceUnavailable {
		return true // A refusal is small, and must not be refused.
	}
	total := len(e.answer) + size
	if e.outer != nil {
		size *= 3 // The call's answer is decoded, and encoded twice more.
		e.outer.callsCost += size
		total = e.outer.callsCost
	} else if e.callsCost >= size {
		e.limits.answers.Release(e.client, e.callsCost-size)
		return true
	}
	return total <= smallSize || e.limits.answers.Reserve(e.request.Context(), e.client, size, 0)
}

// refuseUnread answers a request whose body has not been read to its end.
func (e *exchange) refuseUnread(problem error) {
	e.bodyUnread = e.request.ContentLength != 0 && e.outer == nil
	writeProblem(e, problem)
}

// finish sends the answer that was held back.
func (e *exchange) finish() {
	e.leaveLane()
	if e.outer == nil {
		e.releaseBody()
	}
	if e.noRoom {
		e.started, e.noRoom, e.answer = false, false, nil
		writeProblem(e, errBusy)
	}
	if e.held {
		_ = e.waitForClient(e.stopTransfers, e.sendHeld) // The client may have gone.
	}
}

func (e *exchange) sendHeld() error {
	if e.request.Method != http.MethodHead {
		e.Header().Set("Content-Length", strconv.Itoa(len(e.answer)))
	}
	if e.bodyUnread && e.request.ProtoMajor == 1 {
		e.Header().Set("Connection", "close")
		_ = e.control.EnableFullDuplex() // Without it, the body is only not drained.
	}
	e.ResponseWriter.WriteHeader(e.status)
	if err := e.send(e.answer); err != nil || e.outer != nil {
		return err
	}
	// The server would flush it too, but then outside the limits.
	if err := e.control.Flush(); err != nil || !e.bodyUnread || e.request.ProtoMajor != 1 {
		return err
	}
	// Closing on unread bytes resets the connection, and a client that is still sending would never see why.
	if err := e.control.SetReadDeadline(time.Now().Add(bodyPatience)); err != nil {
		return err
	}
	_, err := io.CopyN(io.Discard, e.request.Body, 4*api.MaxBody)
	return err
}
