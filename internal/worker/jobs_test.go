package worker

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/runtime"
)

func TestAJobWhoseResultWasSavedBeforeAKillLeavesNoFolder(t *testing.T) {
	w := &Worker{sessions: map[string]*session{}, Options: Options{Host: runtime.Host{DataDir: t.TempDir()}}}
	s, result := &session{dir: w.Host.SessionDir("s")}, api.JobFinished{ID: "s-job", State: api.JobExited, ExitCode: new(3)}
	require.NoError(t, s.save(jobFile(result.ID, ".json"), result))
	require.NoError(t, os.Mkdir(w.Host.SessionDir(result.ID), 0o700))

	task := api.Task{Work: api.Work{Job: &api.JobWork{JobStarted: api.JobStarted{ID: result.ID}}}}
	assert.Equal(t, result, w.runJob(t.Context(), s, task))
	assert.NoDirExists(t, w.Host.SessionDir(result.ID))
}
