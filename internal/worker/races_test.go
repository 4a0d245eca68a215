package worker

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/session"
	"github.com/andon/andon/internal/workerrpc"
)

func newRepo(t *testing.T) string {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	require.NoError(t, exec.Command("sh", "-ec", `cd "$0"; git init -q
		git -c user.name=Test -c user.email=test@example.com -c maintenance.auto=false commit -q --allow-empty -m first`, dir).Run())
	return dir
}

// eagerCore is a stand-in that acts on a report before it answers.
type eagerCore struct {
	workerrpc.Scheduler
	act func()
}

func (c eagerCore) Report(context.Context, api.WorkerRef, api.Report) error {
	c.act()
	return nil
}

func TestAnEntrantThatStartsAsSoonAsItIsPinnedKeepsItsHandle(t *testing.T) {
	var started *session.Session
	var w *Worker
	w = newTestWorker(t, eagerCore{act: func() { started, _ = w.sessions.Open("s") }})
	pinning, err := w.sessions.Open("s")
	require.NoError(t, err)

	w.pin(t.Context(), pinning, api.Task{RunRef: api.RunRef{SessionID: "s"}, Work: api.Work{Pin: &api.SessionCreated{Repo: newRepo(t)}}})

	require.NotNil(t, started)
	assert.Same(t, started, w.sessions.Lookup("s"))
}
