package session

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/sandbox/engine/docker"
	"github.com/andon/andon/internal/worker/runtime"
)

func TestASandboxGetsTheVariablesThatItsConfigNamesAndTheyAreSecrets(t *testing.T) {
	t.Setenv("LICENCE", "made-up-passed")
	var settings config.Config
	settings.Runtimes.Docker.Sandbox = config.Sandbox{PassEnv: []string{"LICENCE"}, Env: map[string]string{"DSN": "made-up-named", "LANG": "C"}}
	m := NewMachine(runtime.Host{DataDir: t.TempDir()}, nil, nil)
	request := SpecRequest{Record: Record{Checkout: &git.Worktree{}}, Runtime: sandbox.New("docker", docker.New, m.Host), Settings: settings}
	request.Created.Worktree = true

	spec, err := m.buildSpec(request, agent.Spec{}, func(*runtime.Spec) {})

	require.NoError(t, err)
	assert.Subset(t, spec.Env, []string{"LICENCE=made-up-passed", "DSN=made-up-named", "LANG=C"})
	assert.Subset(t, spec.Agent.Secrets, []string{"made-up-passed", "made-up-named"})
}
