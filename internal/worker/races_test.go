package worker

import (
	"context"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// eagerCore is a stand-in that acts on a report before it answers.
type eagerCore struct {
	api.Scheduler
	act func()
}

func (c eagerCore) Report(context.Context, api.WorkerRef, api.Report) error {
	c.act()
	return nil
}

func TestAnEntrantThatStartsAsSoonAsItIsPinnedKeepsItsHandle(t *testing.T) {
	w := &Worker{sessions: map[string]*session{}}
	w.Host.DataDir = t.TempDir()
	var started *session
	w.core = eagerCore{act: func() { started, _ = w.session("s") }}
	pinning, err := w.session("s")
	require.NoError(t, err)
	require.NoError(t, exec.Command("sh", "-ec", `cd "$0"; export GIT_CONFIG_GLOBAL=/dev/null; git init -q
		git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m first`, w.Host.DataDir).Run())

	w.pin(t.Context(), pinning, api.Task{RunRef: api.RunRef{SessionID: "s"}, Work: api.Work{Pin: &api.SessionCreated{Repo: w.Host.DataDir}}})

	require.NotNil(t, started)
	assert.Same(t, started, w.known("s"))
}
