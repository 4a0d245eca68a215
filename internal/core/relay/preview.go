package relay

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// PreviewLanding asks a session's worker what a landing would change.
func (r *Relay) PreviewLanding(ctx context.Context, id string, request api.NewLanding) (api.LandingPreview, error) {
	live, err := r.WorkerOf(ctx, id)
	if err != nil {
		return api.LandingPreview{}, err
	}
	landing, err := store.Read(ctx, r.store, func(v store.View) (api.LandRequested, error) {
		s, err := v.Session(id)
		if err != nil {
			return api.LandRequested{}, err
		}
		return s.PlanLanding(request)
	})
	if err != nil {
		return api.LandingPreview{}, err
	}
	return live.PreviewLanding(ctx, id, landing)
}
