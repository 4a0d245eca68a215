package holder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/host"
)

// maxRequest bounds a line from either socket.
const maxRequest = api.MaxDeskCall

// request is the one line of JSON that a worker sends on a connection. A holder
// can be older than its worker, so requests are only ever added.
type request struct {
	Watch    bool             `json:"watch,omitempty"`  // answered with each runtime.State
	Deltas   bool             `json:"deltas,omitempty"` // answered with each api.Delta
	Stop     bool             `json:"stop,omitempty"`
	Signal   string           `json:"signal,omitempty"`
	AwaitRaw bool             `json:"await_raw,omitempty"`
	Instruct *api.Instruction `json:"instruct,omitempty"`
	Typed    *api.Input       `json:"typed,omitempty"`
	// Interrupt is a cancel that is not a task, and so has no id. It is answered once the turn has ended.
	Interrupt bool `json:"interrupt,omitempty"`
	// UnsavedFrom is an offset in the journal. It is answered with the lines from there that wait for disk space.
	UnsavedFrom *int64 `json:"unsaved_from,omitempty"`
}

type response struct {
	Error   string `json:"error,omitempty"`
	Raw     bool   `json:"raw,omitempty"`
	Unsaved []byte `json:"unsaved,omitempty"`
}

// serve answers one request on each connection. Its context ends if the caller hangs up.
func serve[Request any](socket string, answer func(context.Context, Request, *json.Encoder) error) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	converse := func(conn net.Conn) {
		defer conn.Close()
		var asked Request
		if json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&asked) != nil {
			return
		}
		ctx, cancel := context.WithCancel(context.Background())
		go func() {
			defer cancel()
			_, _ = io.Copy(io.Discard, conn)
		}()
		_ = answer(ctx, asked, json.NewEncoder(conn)) // The caller has gone.
	}
	go func() {
		for {
			if conn, err := listener.Accept(); err == nil {
				go converse(conn)
			} else {
				time.Sleep(time.Second) // We are out of descriptors, for now.
			}
		}
	}()
	return os.Chmod(socket, 0o600)
}

func (h *holder) answerProgram(ctx context.Context, call api.DeskCall, replies *json.Encoder) error {
	return replies.Encode(h.desk.Call(ctx, call))
}

func (h *holder) answerWorker(ctx context.Context, asked request, replies *json.Encoder) error {
	var answer response
	var err error
	switch {
	case asked.Watch:
		return h.sendStates(ctx, replies)
	case asked.Deltas:
		return h.desk.Deltas(ctx, func(delta api.Delta) error { return replies.Encode(delta) })
	case asked.Stop:
		h.stop()
	case asked.Signal != "":
		err = h.site.Signal(asked.Signal)
	case asked.AwaitRaw:
		answer.Raw = host.AwaitRaw(h.site)
	case asked.Instruct != nil:
		// It counts as followed from here on, so a worker's death must not cut it short.
		err = h.desk.Follow(context.WithoutCancel(ctx), *asked.Instruct)
	case asked.Interrupt:
		err = h.interrupt(ctx)
	case asked.UnsavedFrom != nil:
		answer.Unsaved = h.journal.writer.Unsaved(*asked.UnsavedFrom)
	case asked.Typed != nil:
		h.desk.Driver().Typed(*asked.Typed)
	default:
		err = errors.New("this session was started by an older andon, which can't do that; stop it and resume it")
	}
	if err != nil {
		answer.Error = err.Error()
	}
	return replies.Encode(answer)
}

// interruptTimeout is how long an agent gets to end its turn.
const interruptTimeout = 20 * time.Second

func (h *holder) interrupt(ctx context.Context) error {
	turns := h.journal.turns.Load()
	if err := h.desk.Follow(context.WithoutCancel(ctx), api.Instruction{Cancel: true}); err != nil {
		return err
	}
	timeout := time.After(interruptTimeout)
	for {
		_, changed := h.state.watch() // The end of a turn makes the journal grow.
		if !h.desk.InTurn() || h.journal.turns.Load() != turns {
			return nil
		}
		select {
		case <-changed:
		case <-timeout:
			return fmt.Errorf("the agent has not ended its turn after %v\nstop the session instead", interruptTimeout)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (h *holder) sendStates(ctx context.Context, replies *json.Encoder) error {
	for {
		state, changed := h.state.watch()
		if err := replies.Encode(state); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
