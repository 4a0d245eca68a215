package race

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/worker/feature/featuretest"
	"github.com/andon/andon/internal/worker/session"
)

func TestAnEntrantThatStartsAsSoonAsItIsPinnedKeepsItsHandle(t *testing.T) {
	deps, core := featuretest.NewDeps(t)
	var started *session.Session
	core.OnReport = func() { started, _ = deps.Sessions.Open("s") }
	pinning := featuretest.OpenSession(t, deps, session.Record{})
	task := api.Task{RunRef: api.RunRef{SessionID: "s"}, Work: api.Work{Pin: &api.SessionCreated{Repo: featuretest.NewRepo(t)}}}

	New(deps, nil).pin(t.Context(), pinning, task)

	require.NotNil(t, started)
	assert.Same(t, started, deps.Sessions.Lookup("s"))
}
