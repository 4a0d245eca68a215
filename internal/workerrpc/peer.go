package workerrpc

import (
	"context"
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/memory"
)

// peer is either end of a connection. It answers calls (this file) and makes them (call.go).
type peer struct {
	mux     *yamux.Session
	errLost error                        // what a call returns when the connection breaks
	spare   atomic.Pointer[yamux.Stream] // opened in advance, so that a keystroke does not wait for a new stream
	memory  memory.Client                // holds the memory of the calls that are being answered
}

// newPeer starts yamux on a WebSocket. startMux is yamux.Client or yamux.Server.
func newPeer(ws *websocket.Conn, startMux func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error), errLost error) (*peer, error) {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval = pingInterval
	config.ConnectionWriteTimeout = pingTimeout
	config.LogOutput = io.Discard
	// yamux renews its own window only once half is used, so it must be twice the largest flow-control window.
	config.MaxStreamWindowSize = 2 * maxWindow * chunkSize
	mux, err := startMux(newSocket(ws), config)
	return &peer{mux: mux, errLost: errLost}, err
}

// serve answers calls until ctx or the connection ends, and then waits for the calls in progress.
func (p *peer) serve(ctx context.Context, table handlers) {
	var calls sync.WaitGroup
	defer calls.Wait()
	// A call that still waits for memory must not outlast the connection.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer p.mux.Close()
	p.memory.BeginWait(func() { go p.mux.Close() })
	for {
		stream, err := p.mux.AcceptStreamWithContext(ctx)
		if err != nil {
			return
		}
		if !p.reserveOrDisconnect(ctx, callCost) {
			return
		}
		calls.Go(func() {
			defer callMemory.Release(&p.memory, callCost)
			defer closeAndDrain(stream)
			p.answer(ctx, table, stream)
		})
	}
}

// answer reads the request on a stream, runs its handler and writes the replies.
func (p *peer) answer(ctx context.Context, table handlers, stream *yamux.Stream) {
	var client memory.Client
	defer messageMemory.ReleaseAll(&client)
	req, err := p.readRequest(ctx, &client, stream)
	if err != nil {
		if api.HasCode(err, api.CodeTooLarge) {
			_ = writeMessage(stream, lastReply(nil, err)) // The caller may have gone.
		}
		return
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out := newPacedWriter(stream, cancel)
	value, err := table.dispatch(ctx, req, func(value any) error {
		return writeMessage(out, reply[any]{Value: value, More: true})
	})
	if ctx.Err() != nil {
		return // With no last reply, the caller knows that it may try again.
	}
	err = writeMessage(out, lastReply(value, err))
	if api.HasCode(err, api.CodeTooLarge) {
		_ = writeMessage(out, lastReply(nil, err)) // The caller may have gone.
	}
}

// readRequest reserves memory for a request, charges that memory to client, and then reads the request.
func (p *peer) readRequest(ctx context.Context, client *memory.Client, stream *yamux.Stream) (request[json.RawMessage], error) {
	var req request[json.RawMessage]
	length, err := readLength(stream)
	if err != nil {
		return req, err
	}
	if !reserveMessage(ctx, client, length, 0) {
		// While the message waits for memory, its first bytes pile up in the stream's buffer.
		if !p.reserveOrDisconnect(ctx, unreadCost) {
			return req, p.errLost
		}
		reserved := reserveMessage(ctx, client, length, messageMemoryTimeout)
		callMemory.Release(&p.memory, unreadCost)
		if !reserved {
			return req, p.errLost
		}
	}
	err = readReserved(client, stream, stream, length, &req)
	return req, err
}

func (table handlers) dispatch(ctx context.Context, req request[json.RawMessage], send sender) (any, error) {
	handle, found := table[req.Method]
	if !found {
		return nil, api.Unsupported("the other side has no call %.60q", req.Method).WithHint("run the same release on the core and its workers")
	}
	return handle(ctx, req, send)
}

func lastReply(value any, err error) reply[any] {
	if err != nil {
		return reply[any]{Value: value, Problem: api.AsProblem(err)}
	}
	return reply[any]{Value: value}
}
