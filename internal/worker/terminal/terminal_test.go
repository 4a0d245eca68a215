package terminal

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/feature/featuretest"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// resizableRuntime is a fake runtime that accepts every resize.
type resizableRuntime struct{ runtime.Runtime }

func (resizableRuntime) ResizeSession(context.Context, string, api.Size) error { return nil }

func TestASessionThatTheWorkerHasYetToFindAgainIsNotTakenForEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deps, _ := featuretest.NewDeps(t)
		deps.Lifetime = feature.NewLifetime() // It is not ready yet.
		s := featuretest.OpenSession(t, deps, session.Record{})
		answer := make(chan error)
		go func() { answer <- New(deps).resize(t.Context(), s.ID, api.Size{}) }()
		synctest.Wait()

		s.BeginRun(api.LiveRun{}, resizableRuntime{})
		deps.Lifetime.MarkReady()
		assert.NoError(t, <-answer)
	})
}
