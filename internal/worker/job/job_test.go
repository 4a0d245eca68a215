package job

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/feature/featuretest"
	"github.com/andon/andon/internal/worker/session"
)

func TestAJobWhoseResultWasSavedBeforeAKillLeavesNoFolder(t *testing.T) {
	deps, _ := featuretest.NewDeps(t)
	s := featuretest.OpenSession(t, deps, session.Record{})
	result := api.JobFinished{ID: "s-job", State: api.JobExited, ExitCode: new(3)}
	require.NoError(t, session.WriteJSON(resultFile(s, result.ID), result))
	require.NoError(t, os.Mkdir(deps.Machine.SessionDir(result.ID), 0o700))

	task := api.Task{Work: api.Work{Job: &api.JobWork{JobStarted: api.JobStarted{ID: result.ID}}}}
	assert.Equal(t, result, New(deps, nil, nil, nil).runOnce(t.Context(), s, task))
	assert.NoDirExists(t, deps.Machine.SessionDir(result.ID))
}
