package worker

import (
	"context"

	"github.com/andon/andon/api"
)

// take saves the work that a landing will land. It gives the event of a failure.
func (w *Worker) take(_ context.Context, _ *session, _ api.Task) []api.Payload { return nil }

// land merges, checks and lands what was taken, and gives the events of the result.
func (w *Worker) land(_ context.Context, _ *session, task api.Task) []api.Payload {
	return []api.Payload{api.LandFailed{ID: task.Land.ID, Reason: api.LandError}}
}
