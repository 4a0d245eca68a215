package worker

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// timedCopies is a stand-in for a sandbox, which notes whether each copy had a time limit.
type timedCopies struct {
	runtime.Runtime
	runtime.FileSyncer
	limited []bool
}

func (c *timedCopies) Sync(ctx context.Context, _ string, _ ...string) error {
	_, limited := ctx.Deadline()
	c.limited = append(c.limited, limited)
	return nil
}

func TestBothHalvesOfARewindHaveATimeLimit(t *testing.T) {
	checkout, _, err := git.InPlace(t.Context(), newRepo(t), t.TempDir())
	require.NoError(t, err)
	checkout.ID = "s"
	first, err := checkpoint.Save(t.Context(), checkout)
	require.NoError(t, err)
	w, copies := newTestWorker(t, &recordingCore{}), &timedCopies{}
	w.machine.Runtimes = map[string]runtime.Runtime{"box": copies}
	s := open(t, w)
	require.NoError(t, s.Update(func(r *session.Record) { *r = session.Record{Runtime: "box", Checkout: &checkout} }))

	_, err = w.rewindFiles(t.Context(), s, api.Task{Work: api.Work{Rewind: &api.RewindRequested{Files: first}}})
	require.NoError(t, err)
	assert.Equal(t, []bool{true, true}, copies.limited)
}
