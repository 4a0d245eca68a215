//go:build heavy

//nolint:thelper // The functions that are passed to onEach are tests, not helpers.
package engines

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness/rig"
)

func TestAMissingImageIsNamedAndLeavesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		image := r.Registry(t, "").Host + "/missing:1"
		cause := map[string]string{"docker": "manifest unknown", "kubernetes": "not found"}[r.Runtime]
		newFixture(t, r, image).mustRefuse("can't pull the image "+image, cause)
	})
}

func TestAPullShowsProgressBeforeItEnds(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		registry := r.Registry(t, "")
		f := newFixture(t, r, registry.Image)
		underWay := map[string]string{"docker": " of ", "kubernetes": "Pulling " + registry.Image}[r.Runtime]
		require.NoError(t, f.engine.Start(f.ctx, f.Sandbox, func(line string) {
			if strings.Contains(line, underWay) {
				registry.Release()
			}
		}))
		assert.Equal(t, "pulled", f.shell("test -s /unique && echo pulled"))
	})
}

func TestADockerPullThatStallsIsGivenUp(t *testing.T) {
	t.Parallel()
	r := rig.Docker(t)
	registry := r.Registry(t, "")
	// On a slow machine the time limit may pass before the pull begins. The test passes then too.
	newFixture(t, r, registry.Image, "start_limit_seconds = 2").mustRefuse("made no progress for 2s", "start_limit_seconds")
}

func TestAPrivateImageIsPulledWithTheLoginThatDockerKeeps(t *testing.T) {
	r := rig.Docker(t)
	pair := base64.StdEncoding.EncodeToString([]byte("tester:made-up"))
	helper := writeFile(t, "docker-credential-standin", "#!/bin/sh\n"+`echo '{"Username": "tester", "Secret": "made-up"}'`)
	require.NoError(t, os.Chmod(helper, 0o700))
	t.Setenv("PATH", filepath.Dir(helper)+":"+os.Getenv("PATH"))

	for _, settings := range []string{`{"auths": {%q: {"auth": "` + pair + `"}}}`, `{"credHelpers": {%q: "standin"}}`} {
		registry := r.Registry(t, "tester:made-up")
		registry.Release()
		f := newFixture(t, r, registry.Image)
		t.Setenv("DOCKER_CONFIG", t.TempDir())
		f.mustRefuse("docker login")

		t.Setenv("DOCKER_CONFIG", filepath.Dir(writeFile(t, "config.json", fmt.Sprintf(settings, registry.Host))))
		f.mustStart()
	}
}

func TestAPrivateImageIsPulledWithTheSecretThatTheConfigNames(t *testing.T) {
	t.Parallel()
	r := rig.Kubernetes(t)
	registry := r.Registry(t, "tester:made-up")
	secret := uniqueName()
	registry.Release()
	r.Run(t, "create", "secret", "docker-registry", secret, "--docker-server", registry.Host, "--docker-username", "tester", "--docker-password", "made-up")
	newFixture(t, r, registry.Image, fmt.Sprintf("pull_secrets = [%q]", secret)).mustStart()
}

func TestAStartThatIsCancelledLeavesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, r rig.Rig) {
		registry := r.Registry(t, "")
		f := newFixture(t, r, registry.Image)
		ctx, cancel := context.WithCancel(f.ctx)
		defer cancel()
		assert.Error(t, f.engine.Start(ctx, f.Sandbox, func(string) {
			cancel()
			registry.Release() // A kubelet would keep the pod until its pull had ended.
		}))
		assert.Empty(t, r.Sandboxes(t, f.ID))
	})
}
