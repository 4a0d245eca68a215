package worker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/sandbox/engine/docker"
	"github.com/andon/andon/internal/worker/runtime"
)

func TestTheVariablesThatARuntimeNamesGoInAndAreSecrets(t *testing.T) {
	t.Setenv("LICENCE", "made-up-passed")
	var settings config.Config
	settings.Runtimes.Docker.Sandbox = config.Sandbox{PassEnv: []string{"LICENCE"}, Env: map[string]string{"DSN": "made-up-named", "LANG": "C"}}
	var w Worker
	w.Config = func() (config.Config, error) { return settings, nil }

	var spec runtime.Spec
	var session api.SessionCreated
	session.Worktree = true
	require.NoError(t, w.confine(&spec, sandbox.New("docker", docker.New, w.Host), api.Task{}, session, agent.Spec{}, record{Checkout: &git.Worktree{}}))
	assert.Subset(t, spec.Env, []string{"LICENCE=made-up-passed", "DSN=made-up-named", "LANG=C"})
	assert.Subset(t, spec.Agent.Secrets, []string{"made-up-passed", "made-up-named"})
}
