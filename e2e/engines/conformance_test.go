//go:build heavy

//nolint:thelper // what onEach is given is a test, and no helper
package engines

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness/rig"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/engine/docker"
	"github.com/andon/andon/internal/sandbox/engine/kubernetes"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/conformance"
)

var definitions = map[string]*engine.Definition{"docker": &docker.Definition, "kubernetes": &kubernetes.Definition}

func TestMain(m *testing.M) {
	holder.RunIfAsked()
	sandbox.RunIfAsked(&docker.Definition, &kubernetes.Definition)
	m.Run()
}

func TestEachEngineConforms(t *testing.T) { onEach(t, conforms) }

func TestPodmanConforms(t *testing.T) {
	t.Parallel()
	conforms(t, rig.Podman(t))
}

func conforms(t *testing.T, r rig.Rig) {
	self, err := os.Executable()
	require.NoError(t, err)
	file := writeFile(t, "config.toml", r.Config(rig.NonRoot, r.Preinstall(self)))
	conformance.Run(t, func(host runtime.Host) runtime.Runtime {
		host.Config = func() (config.Config, error) { return config.Load(file, true, definitions[r.Runtime].Schema()) }
		return sandbox.New(definitions[r.Runtime], host)
	})
}
