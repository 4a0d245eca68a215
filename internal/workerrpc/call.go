package workerrpc

import (
	"context"
	"io"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/memory"
)

// call makes a call that has one reply.
func call[T any](ctx context.Context, p *peer, method string, args ...any) (T, error) {
	first, replies, err := open[T](ctx, p, method, args...)
	if err == nil {
		replies.Close()
	}
	return first, err
}

// act makes a call that gives only an error.
func act(ctx context.Context, p *peer, method string, args ...any) error {
	_, err := call[any](ctx, p, method, args...)
	return err
}

// open makes a call, and reads its first reply. Unless that is an error, the caller must close the rest.
func open[T any](ctx context.Context, p *peer, method string, args ...any) (first T, _ *replies, err error) {
	stream := p.spare.Swap(nil)
	if stream == nil {
		stream, err = p.mux.OpenStream()
		if err != nil {
			return first, nil, p.lost
		}
	}
	rest := &replies{peer: p, stream: stream, in: pacedReader{stream: stream}}
	var got reply[T]
	err = rest.use(ctx, func() error {
		if err := writeMessage(stream, request[any]{Method: method, Args: args}); err != nil {
			return err
		}
		return rest.read(ctx, &got)
	})
	if err == nil && got.Problem != nil {
		err = got.Problem
	}
	if err != nil {
		rest.Close()
	}
	return got.Value, rest, err
}

// replies are those of a call that are yet to be read.
type replies struct {
	peer   *peer
	stream *yamux.Stream
	in     pacedReader
	client memory.Client
	end    error // set once there are no more
}

// next gives io.EOF only after the other side has said that it sent everything.
func next[T any](ctx context.Context, r *replies) (T, error) {
	var got reply[T]
	if r.end == nil {
		r.end = r.use(ctx, func() error { return r.read(ctx, &got) })
		switch {
		case r.end != nil:
		case got.Problem != nil:
			r.end = got.Problem
		case !got.More:
			r.end = io.EOF
		}
	}
	return got.Value, r.end
}

func (r *replies) read(ctx context.Context, into any) error {
	length, err := readLength(&r.in)
	if err != nil {
		return err
	}
	defer messageMemory.ReleaseAll(&r.client)
	if !reserveMessage(ctx, &r.client, length, messageTimeout) {
		return r.peer.lost
	}
	return readReserved(&r.client, r.stream, &r.in, length, into)
}

// use runs I/O on the stream, and breaks it off when ctx ends.
func (r *replies) use(ctx context.Context, transfer func() error) error {
	defer context.AfterFunc(ctx, func() { _ = r.stream.SetDeadline(time.Now()) })() // It never fails.
	switch err := transfer(); {
	case err == nil || api.HasCode(err, api.CodeTooLarge):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return r.peer.lost
}

// Close ends the call on the other side too, and does not wait for the network.
func (r *replies) Close() {
	go func() {
		_ = r.stream.Close() // It never fails.
		if r.peer.spare.Load() != nil {
			return
		}
		if spare, err := r.peer.mux.OpenStream(); err == nil && !r.peer.spare.CompareAndSwap(nil, spare) {
			_ = spare.Close()
		}
	}()
}
