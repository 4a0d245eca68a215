// Package standin removes capabilities from a real runtime, so that tests can check what happens
// when a runtime lacks one. No released binary includes it.
package standin

import (
	"context"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

// Without returns a runtime that lacks the withheld capabilities.
func Without(whole runtime.Runtime, withheld ...api.Capability) runtime.Runtime {
	return limited{Runtime: whole, withheld: withheld}
}

type limited struct {
	runtime.Runtime
	withheld []api.Capability
}

func (l limited) lacks(c api.Capability) bool { return slices.Contains(l.withheld, c) }

func (l limited) Capabilities() []api.Capability {
	return slices.DeleteFunc(l.Runtime.Capabilities(), l.lacks)
}

func (l limited) SendInput(ctx context.Context, id string, input api.Input) error {
	if l.lacks(api.CanInput) {
		return api.Unsupported("this runtime takes no input")
	}
	return l.Runtime.SendInput(ctx, id, input)
}

func (l limited) Instruct(ctx context.Context, id string, instruction api.Instruction) error {
	if l.lacks(api.CanInput) {
		return api.Unsupported("this runtime takes no input")
	}
	return l.Runtime.Instruct(ctx, id, instruction)
}

func (l limited) ResizeSession(ctx context.Context, id string, size api.Size) error {
	if l.lacks(api.CanResize) {
		return api.Unsupported("this runtime can't be resized")
	}
	return l.Runtime.ResizeSession(ctx, id, size)
}

func (l limited) StreamSession(ctx context.Context, id string, emit func(api.Frame)) (runtime.Stream, error) {
	if l.lacks(api.CanStream) {
		return nil, api.Unsupported("this runtime can't stream")
	}
	return l.Runtime.StreamSession(ctx, id, emit)
}
