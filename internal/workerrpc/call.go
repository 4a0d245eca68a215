package workerrpc

import (
	"context"
	"io"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/memory"
)

func newRequest(method string, args ...any) request[any] {
	return request[any]{Method: method, Args: args}
}

// call makes a call that has one reply. It decodes the reply's value into result,
// which is a pointer, or nil if the value is not wanted.
func (p *peer) call(ctx context.Context, req request[any], result any) error {
	replies, err := p.open(ctx, req, result)
	if err != nil {
		return err
	}
	replies.Close()
	return nil
}

// open makes a call, and decodes the value of its first reply into first, as call does.
// It returns the remaining replies, which the caller must close.
func (p *peer) open(ctx context.Context, req request[any], first any) (*replyStream, error) {
	stream, err := p.takeStream()
	if err != nil {
		return nil, p.errLost
	}
	replies := &replyStream{peer: p, stream: stream, in: pacedReader{stream: stream}}
	got := reply[any]{Value: first}
	err = replies.transfer(ctx, func() error {
		if err := writeMessage(stream, req); err != nil {
			return err
		}
		return replies.read(ctx, &got)
	})
	if err == nil && got.Problem != nil {
		err = got.Problem
	}
	if err != nil {
		replies.Close()
		return nil, err
	}
	return replies, nil
}

// takeStream returns the spare stream if there is one, or else opens a stream.
func (p *peer) takeStream() (*yamux.Stream, error) {
	if spare := p.spare.Swap(nil); spare != nil {
		return spare, nil
	}
	return p.mux.OpenStream()
}

// refillSpare opens a spare stream for the next call, unless there is one already.
func (p *peer) refillSpare() {
	if p.spare.Load() != nil {
		return
	}
	stream, err := p.mux.OpenStream()
	if err != nil {
		return
	}
	if !p.spare.CompareAndSwap(nil, stream) {
		_ = stream.Close() // It never fails.
	}
}

// replyStream reads the replies to one call.
type replyStream struct {
	peer   *peer
	stream *yamux.Stream
	in     pacedReader
	memory memory.Client // holds the memory of the message that is being read
	err    error         // set once there are no more replies
}

// next decodes the next item into the pointer item. It returns io.EOF only after the
// other end has said that it sent everything, so an interrupted stream never looks complete.
func (r *replyStream) next(ctx context.Context, item any) error {
	if r.err != nil {
		return r.err
	}
	got := reply[any]{Value: item}
	err := r.transfer(ctx, func() error { return r.read(ctx, &got) })
	switch {
	case err != nil:
		r.err = err
	case got.Problem != nil:
		r.err = got.Problem
	case !got.More:
		r.err = io.EOF
	}
	return r.err
}

// read decodes one reply. If into.Value is a pointer, the value is decoded into what it points to.
func (r *replyStream) read(ctx context.Context, into *reply[any]) error {
	length, err := readLength(&r.in)
	if err != nil {
		return err
	}
	defer messageMemory.ReleaseAll(&r.memory)
	if !reserveMessage(ctx, &r.memory, length, messageMemoryTimeout) {
		return r.peer.errLost
	}
	return readReserved(&r.memory, r.stream, &r.in, length, into)
}

// transfer runs I/O on the stream, and interrupts it if ctx ends.
// It reports any network error as a lost connection.
func (r *replyStream) transfer(ctx context.Context, run func() error) error {
	stopWatching := context.AfterFunc(ctx, func() {
		_ = r.stream.SetDeadline(time.Now()) // It never fails.
	})
	defer stopWatching()
	err := run()
	switch {
	case err == nil || api.HasCode(err, api.CodeTooLarge):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return r.peer.errLost
	}
}

// Close ends the call at the other end too. It does not wait for the network.
func (r *replyStream) Close() {
	go func() {
		_ = r.stream.Close() // It never fails.
		r.peer.refillSpare()
	}()
}
