package pi

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"sync"
)

var errExited = errors.New("pi has exited")

// rpc sends commands to Pi, and matches its responses to them.
type rpc struct {
	outbox chan command
	exited chan struct{} // closed when Pi's output has ended

	mu      sync.Mutex
	waiting map[string]chan record // by the id of the command
}

func newRPC() *rpc {
	return &rpc{outbox: make(chan command), exited: make(chan struct{}), waiting: map[string]chan record{}}
}

// write writes commands to Pi until it exits. It runs in its own goroutine, so that senders can give up if Pi stops reading.
func (r *rpc) write(stdin io.Writer) {
	lines := json.NewEncoder(stdin)
	for {
		select {
		case c := <-r.outbox:
			_ = lines.Encode(c) // This fails only when Pi exits, which the reading goroutine notices.
		case <-r.exited:
			return
		}
	}
}

// send sends a command without waiting for its response. Pi gets commands in the order in which the calls of send return.
func (r *rpc) send(ctx context.Context, c command) error {
	select {
	case r.outbox <- c:
		return nil
	case <-r.exited:
		return errExited
	case <-ctx.Done():
		return ctx.Err()
	}
}

// post sends a command in the background, and ignores any failure.
func (r *rpc) post(c command) {
	go func() { _ = r.send(context.Background(), c) }()
}

// request sends a command, and returns the data of its response.
func request[T any](ctx context.Context, r *rpc, c command) (data T, _ error) {
	c.ID = rand.Text()
	responded := make(chan record, 1)
	r.mu.Lock()
	r.waiting[c.ID] = responded
	r.mu.Unlock()
	defer r.removeWaiter(c.ID)
	if err := r.send(ctx, c); err != nil {
		return data, err
	}
	select {
	case response := <-responded:
		if !response.Success {
			return data, errors.New(response.Error)
		}
		err := json.Unmarshal(response.Data, &data)
		return data, err
	case <-r.exited:
		return data, errExited
	case <-ctx.Done():
		return data, ctx.Err()
	}
}

// respond passes a response to the call of request that waits for it, if there is one.
func (r *rpc) respond(response record) {
	if responded := r.removeWaiter(response.ID); responded != nil {
		responded <- response
	}
}

func (r *rpc) removeWaiter(id string) chan record {
	r.mu.Lock()
	defer r.mu.Unlock()
	responded := r.waiting[id]
	delete(r.waiting, id)
	return responded
}
