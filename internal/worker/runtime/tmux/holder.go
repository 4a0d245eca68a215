package tmux

import (
	"context"
	"errors"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/worker/runtime"
)

var _ runtime.Recoverer = (*Runtime)(nil)

// The methods in this file pass their call on to the session's holder.

func (r *Runtime) withHolder(id string, use func(holder.Client) error) error {
	s, err := r.server(id)
	if err != nil {
		return err
	}
	if isMissing(s.holder.Socket) {
		r.RestoreSockets(id)
	}
	return use(s.holder)
}

// Wait implements runtime.Lifecycle.
func (r *Runtime) Wait(ctx context.Context, id string, report func(runtime.State)) (last runtime.State, err error) {
	r.socketsOf(id).createSpares() // The worker that started the run may have been killed before it made the spares.
	err = r.withHolder(id, func(h holder.Client) error {
		last, err = h.Wait(ctx, report)
		return err
	})
	return last, err
}

// Stop implements runtime.Lifecycle. It succeeds if the holder is gone already.
func (r *Runtime) Stop(ctx context.Context, id string) error {
	err := r.withHolder(id, func(h holder.Client) error { return h.Stop(ctx) })
	if !errors.Is(err, runtime.ErrGone) {
		return err
	}
	if isMissing(r.socketsOf(id).usual + holderSuffix) {
		EndProcesses(r.host.SessionDir(id)) // The holder may still be running, with its socket deleted.
	}
	return nil
}

// UnsavedEvents implements runtime.Recoverer.
func (r *Runtime) UnsavedEvents(ctx context.Context, id string, from int64) (events []api.Payload, span api.Span, err error) {
	err = r.withHolder(id, func(h holder.Client) error {
		events, span, err = h.UnsavedEvents(ctx, from)
		return err
	})
	return events, span, err
}

// Instruct implements runtime.Agent.
func (r *Runtime) Instruct(ctx context.Context, id string, instruction api.Instruction) error {
	return r.withHolder(id, func(h holder.Client) error { return h.Instruct(ctx, instruction) })
}

// StreamDeltas implements runtime.Agent.
func (r *Runtime) StreamDeltas(ctx context.Context, id string, send func(api.Delta) error) error {
	return r.withHolder(id, func(h holder.Client) error { return h.StreamDeltas(ctx, send) })
}

// NotifyInput implements runtime.Agent.
func (r *Runtime) NotifyInput(ctx context.Context, id string, input api.Input) error {
	return r.withHolder(id, func(h holder.Client) error { return h.NotifyInput(ctx, input) })
}
