package holder

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"syscall"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/journal"
	"github.com/andon/andon/internal/worker/runtime"
)

// Client is a worker's side of one session's holder.
type Client struct {
	Folder Folder
	Socket string
}

// converse sends a request and has read take the answer. It gives
// runtime.ErrGone only when it is sure that no holder is there.
func (c Client) converse(ctx context.Context, asked request, read func(*json.Decoder) error) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.Socket)
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		err = json.NewEncoder(conn).Encode(asked)
		if err == nil {
			err = read(json.NewDecoder(conn))
		}
	}
	for _, gone := range []error{syscall.ENOENT, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, io.EOF} {
		if errors.Is(err, gone) {
			return runtime.ErrGone
		}
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (c Client) call(ctx context.Context, asked request) (answer response, err error) {
	err = c.converse(ctx, asked, func(answers *json.Decoder) error { return answers.Decode(&answer) })
	if err == nil && answer.Error != "" {
		err = api.Conflict(api.CodeHolderRefused, "%s", answer.Error)
	}
	return answer, err
}

// Wait reports each state, and gives the last. A holder that is gone without
// having left an end was lost.
func (c Client) Wait(ctx context.Context, report func(runtime.State)) (state runtime.State, err error) {
	err = c.converse(ctx, request{Watch: true}, func(states *json.Decoder) error {
		for {
			state = runtime.State{}
			if err := states.Decode(&state); err != nil || state.End != nil {
				return err
			}
			report(state)
		}
	})
	if errors.Is(err, runtime.ErrGone) {
		state, err = c.Folder.LastState()
		if state.End == nil {
			state.End, err = &api.SessionEnded{Reason: api.Lost}, nil
		}
	}
	return state, err
}

// Stop asks the holder to end the run.
func (c Client) Stop(ctx context.Context) error {
	_, err := c.call(ctx, request{Stop: true})
	return err
}

// Signal sends a signal, by name, to the foreground job.
func (c Client) Signal(ctx context.Context, name string) error {
	_, err := c.call(ctx, request{Signal: name})
	return err
}

// AwaitRawMode reports whether the terminal is, or soon comes, out of line mode.
func (c Client) AwaitRawMode(ctx context.Context) (bool, error) {
	answer, err := c.call(ctx, request{AwaitRaw: true})
	return answer.Raw, err
}

// Instruct passes an instruction to the desk.
func (c Client) Instruct(ctx context.Context, instruction api.Instruction) error {
	asked := request{Instruct: &instruction}
	if instruction == (api.Instruction{Cancel: true}) {
		asked = request{Interrupt: true}
	}
	_, err := c.call(ctx, asked)
	return err
}

// UnsavedEvents reads the part of the journal that waits for disk space, from an offset.
func (c Client) UnsavedEvents(ctx context.Context, from int64) ([]api.Payload, api.Span, error) {
	answer, err := c.call(ctx, request{UnsavedFrom: &from})
	if err != nil {
		return nil, api.Span{}, err
	}
	return journal.Parse(bytes.NewReader(answer.Unsaved), from)
}

// Typed tells the desk's driver of a human's input.
func (c Client) Typed(ctx context.Context, input api.Input) error {
	_, err := c.call(ctx, request{Typed: &input})
	return err
}

// Deltas sends the text that the agent is writing, until the holder goes.
func (c Client) Deltas(ctx context.Context, send func(api.Delta) error) error {
	return c.converse(ctx, request{Deltas: true}, func(deltas *json.Decoder) error {
		for {
			var delta api.Delta
			if err := deltas.Decode(&delta); err != nil {
				return err
			}
			if err := send(delta); err != nil {
				return err
			}
		}
	})
}
