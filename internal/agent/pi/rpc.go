package pi

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"sync"
)

var errGone = errors.New("pi has exited")

// rpc sends commands to Pi, and matches its responses to them.
type rpc struct {
	outbox chan command
	gone   chan struct{} // closed when Pi's output has ended

	mu      sync.Mutex
	waiting map[string]chan record
}

func newRPC() *rpc {
	return &rpc{outbox: make(chan command), gone: make(chan struct{}), waiting: map[string]chan record{}}
}

// write has a goroutine of its own, so that a Pi which has stopped reading blocks nobody for good.
func (r *rpc) write(stdin io.Writer) {
	for lines := json.NewEncoder(stdin); ; {
		select {
		case c := <-r.outbox:
			_ = lines.Encode(c) // It fails only as Pi exits, which the reader sees.
		case <-r.gone:
			return
		}
	}
}

// send waits for no response. Pi gets commands in the order in which sends return.
func (r *rpc) send(ctx context.Context, c command) error {
	select {
	case r.outbox <- c:
		return nil
	case <-r.gone:
		return errGone
	case <-ctx.Done():
		return ctx.Err()
	}
}

// post is send for one who can't wait, and can do nothing about a failure.
func (r *rpc) post(c command) {
	go func() { _ = r.send(context.Background(), c) }()
}

// request sends a command, and gives the data of its response.
func request[T any](ctx context.Context, r *rpc, c command) (data T, _ error) {
	c.ID = rand.Text()
	responded := make(chan record, 1)
	r.mu.Lock()
	r.waiting[c.ID] = responded
	r.mu.Unlock()
	defer r.take(c.ID)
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
	case <-r.gone:
		return data, errGone
	case <-ctx.Done():
		return data, ctx.Err()
	}
}

func (r *rpc) respond(response record) {
	if responded := r.take(response.ID); responded != nil {
		responded <- response
	}
}

func (r *rpc) take(id string) chan record {
	r.mu.Lock()
	defer r.mu.Unlock()
	responded := r.waiting[id]
	delete(r.waiting, id)
	return responded
}
