package relay

import (
	"context"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/store"
)

// Diff asks a session's worker for its changes. The query's From and To are commits, not checkpoint names.
func (r *Relay) Diff(ctx context.Context, sessionID string, query api.DiffQuery) (api.Diff, error) {
	worker, err := r.WorkerOf(ctx, sessionID)
	if err != nil {
		return api.Diff{}, err
	}
	return worker.Diff(ctx, sessionID, query)
}

// PreviewLanding asks a session's worker what a landing would change.
func (r *Relay) PreviewLanding(ctx context.Context, sessionID string, request api.NewLanding) (api.LandingPreview, error) {
	worker, err := r.WorkerOf(ctx, sessionID)
	if err != nil {
		return api.LandingPreview{}, err
	}
	landing, err := store.Read(ctx, r.store, func(v store.View) (api.LandRequested, error) {
		s, err := v.Sessions().Get(sessionID)
		if err != nil {
			return api.LandRequested{}, err
		}
		return s.PlanLanding(request)
	})
	if err != nil {
		return api.LandingPreview{}, err
	}
	return worker.PreviewLanding(ctx, sessionID, landing)
}
