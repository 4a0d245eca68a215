// Package maintenance is the worker's feature that maintains the runtimes in the background. It syncs and
// removes sandboxes, and restores sockets that were deleted. Each of the two loops has a file of its own.
package maintenance

import (
	"context"

	"github.com/andon/andon/internal/worker/feature"
)

// Feature runs the two loops.
type Feature struct {
	feature.Deps
}

// New returns the feature.
func New(deps feature.Deps) *Feature { return &Feature{Deps: deps} }

// Handlers implements feature.Feature.
func (f *Feature) Handlers() feature.Handlers {
	return feature.Handlers{
		Background: func(context.Context) {
			f.Lifetime.Go(f.syncSandboxes)
			f.Lifetime.Go(f.restoreSockets)
		},
	}
}
