package checkpoint

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	gitcheckpoint "github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/worker/feature/featuretest"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// fakeSandbox records whether each sync had a deadline.
type fakeSandbox struct {
	runtime.Runtime
	runtime.FileSyncer
	hadDeadline []bool
}

func (s *fakeSandbox) Sync(ctx context.Context, _ string, _ ...string) error {
	_, ok := ctx.Deadline()
	s.hadDeadline = append(s.hadDeadline, ok)
	return nil
}

func TestBothHalvesOfARewindHaveATimeout(t *testing.T) {
	checkout, _, err := git.InPlace(t.Context(), featuretest.NewRepo(t), t.TempDir())
	require.NoError(t, err)
	checkout.ID = "s"
	first, err := gitcheckpoint.Save(t.Context(), checkout)
	require.NoError(t, err)
	deps, _ := featuretest.NewDeps(t)
	sandbox := &fakeSandbox{}
	deps.Machine.Runtimes["sandbox"] = sandbox
	s := featuretest.OpenSession(t, deps, session.Record{Runtime: "sandbox", Checkout: &checkout})

	_, err = New(deps, nil).rewindFiles(t.Context(), s, api.Task{Work: api.Work{Rewind: &api.RewindRequested{Files: first}}})

	require.NoError(t, err)
	assert.Equal(t, []bool{true, true}, sandbox.hadDeadline)
}
