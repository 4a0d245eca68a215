package holder

import (
	"context"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/host"
	"github.com/andon/andon/internal/lib/jsonline"
)

// interruptTimeout is how long an agent has to end its turn after an interrupt.
const interruptTimeout = 20 * time.Second

const codeTurnNotEnded = "turn_not_ended"

// serve handles requests on a new socket in the background, for as long as the process runs.
func serve[Request any](socket string, handle func(context.Context, Request, *jsonline.Conn) error) error {
	listener, err := jsonline.Listen(socket)
	if err != nil {
		return err
	}
	go jsonline.Serve(listener, maxRequestSize, func(request Request, conn *jsonline.Conn) {
		_ = handle(conn.UntilClosed(), request, conn) // It fails only if the client has disconnected.
	})
	return nil
}

// handleProgramCall answers `andon report`, `andon ask` and `andon hook`, which run inside the session.
func (h *holder) handleProgramCall(ctx context.Context, call api.DeskCall, conn *jsonline.Conn) error {
	return conn.Send(h.controller.Call(ctx, call))
}

// handleWorkerRequest answers one of the requests in protocol.go.
func (h *holder) handleWorkerRequest(ctx context.Context, req request, conn *jsonline.Conn) error {
	var reply response
	var err error
	switch {
	case req.Watch:
		return h.streamStatus(ctx, conn)
	case req.Deltas:
		return h.controller.Deltas(ctx, func(delta api.Delta) error { return conn.Send(delta) })
	case req.Stop:
		h.requestStop()
	case req.Signal != "":
		err = h.host.Signal(req.Signal)
	case req.AwaitRaw:
		reply.Raw = host.AwaitRaw(h.host)
	case req.Instruct != nil:
		// The controller never runs an instruction twice, so this instruction must finish even if the worker dies.
		err = h.controller.Execute(context.WithoutCancel(ctx), *req.Instruct)
	case req.Interrupt:
		err = h.interrupt(ctx)
	case req.UnsavedFrom != nil:
		reply.Unsaved = h.journal.writer.Unsaved(*req.UnsavedFrom)
	case req.Typed != nil:
		h.controller.Driver().Typed(*req.Typed)
	default:
		err = errTooOld()
	}
	if err != nil {
		reply.Error = err.Error()
	}
	return conn.Send(reply)
}

// interrupt cancels the agent's turn, and waits until that turn has ended.
func (h *holder) interrupt(ctx context.Context) error {
	turns := h.journal.finishedTurns.Load()
	if err := h.controller.Execute(context.WithoutCancel(ctx), api.Instruction{Cancel: true}); err != nil {
		return err
	}
	timeout := time.After(interruptTimeout)
	for {
		_, changed := h.state.watch() // The end of a turn changes the state, because the journal grows.
		if !h.controller.InTurn() || h.journal.finishedTurns.Load() != turns {
			return nil
		}
		select {
		case <-changed:
		case <-timeout:
			return api.Failure(codeTurnNotEnded, "the agent has not ended its turn after %v", interruptTimeout).
				WithHint("stop the session instead")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// streamStatus sends the current state, and then each later one, until the worker disconnects.
func (h *holder) streamStatus(ctx context.Context, conn *jsonline.Conn) error {
	for {
		state, changed := h.state.watch()
		if err := conn.Send(statusMessage{State: state, Level: protocolLevel}); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
