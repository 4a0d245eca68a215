// Package workerrpc carries api.Scheduler and api.Live between a core and a remote
// worker, over one WebSocket that the worker dials.
//
// Each call has a yamux stream of its own, on which the caller writes a request
// and reads replies. To add a method to either interface, give it a line in that
// side's table of methods, and a stub that calls it.
package workerrpc

import (
	"context"
	"encoding/json"
	"io"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/memory"
)

const (
	// Path is the route that a worker dials.
	Path = "/workers/link"
	// Version must rise when either side would misread the other.
	Version       = "1"
	versionHeader = "Andon-Protocol"
)

// A connection that has gone quiet is dropped within a lease, so that a worker
// finds a new leader before that gives up on it.
const (
	pingEvery    = 2 * time.Second
	pingPatience = 10 * time.Second
)

// methods are functions by name. Each takes a context, then arguments that JSON
// can carry, and perhaps a sender. Each gives an error, perhaps after a value.
type methods map[string]any

// sender sends a value ahead of the call's last reply.
type sender func(value any) error

// peer is either end of a connection.
type peer struct {
	mux    *yamux.Session
	lost   error                        // what a call gives when the connection breaks
	spare  atomic.Pointer[yamux.Stream] // opened ahead, to keep that off the path of a key
	client memory.Client                // holds the memory of the calls that it answers
}

func newPeer(ws *websocket.Conn, side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error), lost error) (*peer, error) {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout, config.LogOutput = pingEvery, pingPatience, io.Discard
	config.MaxStreamWindowSize = 2 * maxWindow * chunk // It is renewed only once half is used.
	mux, err := side(newSocket(ws), config)
	return &peer{mux: mux, lost: lost}, err
}

// serve answers calls until ctx or the connection ends, and then waits for those under way.
func (p *peer) serve(ctx context.Context, table methods) {
	var calls sync.WaitGroup
	defer calls.Wait()
	// A call that still waits for memory must not outlast the connection.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer p.mux.Close()
	p.client.BeginWait(func() { go p.mux.Close() })
	for {
		stream, err := p.mux.AcceptStreamWithContext(ctx)
		if err != nil || !p.reserveCall(ctx, callCost) {
			return
		}
		calls.Go(func() {
			defer callMemory.Release(&p.client, callCost)
			defer closeAndDrain(stream)
			p.answer(ctx, table, stream)
		})
	}
}

func (p *peer) readRequest(ctx context.Context, client *memory.Client, stream *yamux.Stream) (asked request[json.RawMessage], _ error) {
	length, err := readLength(stream)
	if err != nil {
		return asked, err
	}
	if !reserveMessage(ctx, client, length, 0) {
		// While the message waits for memory, its start piles up in the stream.
		if !p.reserveCall(ctx, unreadCost) {
			return asked, p.lost
		}
		reserved := reserveMessage(ctx, client, length, messageTimeout)
		callMemory.Release(&p.client, unreadCost)
		if !reserved {
			return asked, p.lost
		}
	}
	err = readReserved(client, stream, stream, length, &asked)
	return asked, err
}

func (p *peer) answer(ctx context.Context, table methods, stream *yamux.Stream) {
	var client memory.Client
	defer messageMemory.ReleaseAll(&client)
	asked, err := p.readRequest(ctx, &client, stream)
	if err != nil {
		if api.HasCode(err, api.CodeTooLarge) {
			_ = writeMessage(stream, lastReply(nil, err)) // The caller may have gone.
		}
		return
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	out := newPacedWriter(stream, hangUp)
	value, err := table.invoke(ctx, asked, func(value any) error { return writeMessage(out, reply[any]{Value: value, More: true}) })
	if ctx.Err() != nil {
		return // With no last reply, the caller knows that it may try again.
	}
	err = writeMessage(out, lastReply(value, err))
	if api.HasCode(err, api.CodeTooLarge) {
		_ = writeMessage(out, lastReply(nil, err)) // The caller may have gone.
	}
}

func (table methods) invoke(ctx context.Context, asked request[json.RawMessage], send sender) (value any, _ error) {
	method := reflect.ValueOf(table[asked.Method])
	if !method.IsValid() {
		return nil, api.Unsupported("the other side has no call %.60q", asked.Method).WithHint("run the same release on the core and its workers")
	}
	args := []reflect.Value{reflect.ValueOf(ctx)}
	for i := 1; i < method.Type().NumIn(); i++ {
		arg := reflect.New(method.Type().In(i))
		if takesSender, ok := reflect.TypeAssert[*sender](arg); ok {
			*takesSender = send
		} else if i > len(asked.Args) || json.Unmarshal(asked.Args[i-1], arg.Interface()) != nil {
			return nil, api.Invalid(api.CodeBadCall, "argument %d of %s is missing, or of another type", i, asked.Method)
		}
		args = append(args, arg.Elem())
	}
	results := method.Call(args)
	if len(results) > 1 {
		value = results[0].Interface()
	}
	err, _ := reflect.TypeAssert[error](results[len(results)-1])
	return value, err
}
