package session

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/worker/runtime"
)

// fakeSandbox stands in for a sandbox runtime whose config has env and pass_env.
type fakeSandbox struct{ runtime.Runtime }

func (fakeSandbox) Variables(_ config.Runtimes, outside map[string]string) map[string]string {
	return map[string]string{"LICENCE": outside["LICENCE"], "DSN": "made-up-named", "LANG": "C"}
}

func TestASandboxGetsTheVariablesThatItsConfigNamesAndTheyAreSecrets(t *testing.T) {
	t.Setenv("LICENCE", "made-up-passed")
	m := NewMachine(runtime.Host{DataDir: t.TempDir()}, nil, nil)
	request := SpecRequest{Record: Record{Checkout: &git.Worktree{}}, Runtime: fakeSandbox{}}
	request.Created.Worktree = true

	spec, err := m.buildSpec(request, agent.Spec{}, func(*runtime.Spec) {})

	require.NoError(t, err)
	assert.Subset(t, spec.Env, []string{"LICENCE=made-up-passed", "DSN=made-up-named", "LANG=C"})
	assert.Subset(t, spec.Agent.Secrets, []string{"made-up-passed", "made-up-named"})
}
