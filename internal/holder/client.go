package holder

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"syscall"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/journal"
	"github.com/andon/andon/internal/lib/jsonline"
	"github.com/andon/andon/internal/worker/runtime"
)

// Client is how a worker talks to one session's holder. Its methods return runtime.ErrGone
// only when it is certain that no holder is running.
type Client struct {
	Folder Folder
	Socket string
}

// Wait calls report with each state of the run, and returns the final one.
// If the holder is gone and saved no final state, the run ends as api.Lost.
func (c Client) Wait(ctx context.Context, report func(runtime.State)) (runtime.State, error) {
	var status statusMessage
	err := c.send(ctx, request{Watch: true}, func(conn *jsonline.Conn) error {
		for {
			status = statusMessage{} // Decoding would keep the fields that the next message omits.
			if err := conn.Receive(&status); err != nil || status.End != nil {
				return err
			}
			report(status.State)
		}
	})
	if !errors.Is(err, runtime.ErrGone) {
		return status.State, err
	}
	saved, err := c.Folder.LastState()
	if saved.End == nil {
		saved.End = &api.SessionEnded{Reason: api.Lost}
		return saved, nil
	}
	return saved, err
}

// Stop asks the holder to end the run.
func (c Client) Stop(ctx context.Context) error {
	_, err := c.call(ctx, request{Stop: true})
	return err
}

// Signal sends the named signal to the terminal's foreground job.
func (c Client) Signal(ctx context.Context, name string) error {
	_, err := c.call(ctx, request{Signal: name})
	return err
}

// AwaitRawMode waits a few seconds at most for the terminal to be in raw mode, and reports whether it is.
func (c Client) AwaitRawMode(ctx context.Context) (bool, error) {
	reply, err := c.call(ctx, request{AwaitRaw: true})
	return reply.Raw, err
}

// Instruct passes an instruction to the agent's controller.
// For a cancel without an id, it also waits until the turn has ended.
func (c Client) Instruct(ctx context.Context, instruction api.Instruction) error {
	req := request{Instruct: &instruction}
	if instruction == (api.Instruction{Cancel: true}) {
		req = request{Interrupt: true}
	}
	_, err := c.call(ctx, req)
	return err
}

// UnsavedEvents returns the journal's events, from an offset on, that are waiting in memory for disk space.
func (c Client) UnsavedEvents(ctx context.Context, from int64) ([]api.Payload, api.Span, error) {
	reply, err := c.call(ctx, request{UnsavedFrom: &from})
	if err != nil {
		return nil, api.Span{}, err
	}
	return journal.Parse(bytes.NewReader(reply.Unsaved), from)
}

// NotifyInput tells the agent's driver about input that a human is about to type.
func (c Client) NotifyInput(ctx context.Context, input api.Input) error {
	_, err := c.call(ctx, request{Typed: &input})
	return err
}

// StreamDeltas calls send with each piece of the text that the agent is writing, until the holder exits.
func (c Client) StreamDeltas(ctx context.Context, send func(api.Delta) error) error {
	return c.send(ctx, request{Deltas: true}, func(conn *jsonline.Conn) error {
		for {
			var delta api.Delta
			if err := conn.Receive(&delta); err != nil {
				return err
			}
			if err := send(delta); err != nil {
				return err
			}
		}
	})
}

// call sends a request that has a single response.
func (c Client) call(ctx context.Context, req request) (response, error) {
	var reply response
	err := c.send(ctx, req, func(conn *jsonline.Conn) error { return conn.Receive(&reply) })
	if err != nil || reply.Error == "" {
		return reply, err
	}
	cause, hint, _ := strings.Cut(reply.Error, "\n")
	return reply, api.Conflict(api.CodeHolderRefused, "%s", cause).WithHint("%s", hint)
}

// send sends a request, unless the holder is too old for it, and calls receive to read the answer.
func (c Client) send(ctx context.Context, req request, receive func(*jsonline.Conn) error) error {
	if err := c.requireLevel(ctx, req.requiredLevel()); err != nil {
		return err
	}
	conn, err := jsonline.Dial(ctx, c.Socket)
	if err != nil {
		return connectionError(ctx, err)
	}
	defer conn.Close()
	if err := conn.Send(req); err != nil {
		return connectionError(ctx, err)
	}
	return connectionError(ctx, receive(conn))
}

// requireLevel returns an error if the holder's protocol level is lower than required.
// Every holder has level 0, so the common requests, such as those for a keystroke, cost no extra round trip.
func (c Client) requireLevel(ctx context.Context, required int) error {
	if required == 0 {
		return nil
	}
	var status statusMessage
	if err := c.send(ctx, request{Watch: true}, func(conn *jsonline.Conn) error { return conn.Receive(&status) }); err != nil {
		return err
	}
	if status.Level < required {
		return errTooOld()
	}
	return nil
}

// connectionError turns the errors that mean that no holder is running into runtime.ErrGone. If ctx has ended, it turns
// any other error into the context's error.
func connectionError(ctx context.Context, err error) error {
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
