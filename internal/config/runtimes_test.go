package config_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/engine/docker"
	"github.com/andon/andon/internal/sandbox/engine/kubernetes"
	"github.com/andon/andon/internal/sandbox/engine/microvm"
)

func TestEverySandboxHasLimitsWithoutAFile(t *testing.T) {
	c, err := config.Load(filepath.Join(t.TempDir(), "none.toml"), false, engines...)
	require.NoError(t, err)
	for _, definition := range []*engine.Definition{&docker.Definition, &kubernetes.Definition} {
		assert.Equal(t, config.SandboxSettings{MemoryMiB: 4096, CPUs: 2, Processes: 2048, StartLimitSeconds: 120}, definition.New(c.Runtimes).Settings())
	}
}

func TestAPodNeverReservesMoreThanItsLimits(t *testing.T) {
	c, err := load(t, "[runtimes.kubernetes]\nmemory_mib = 100\ncpus = 0.05")
	require.NoError(t, err)
	settings := kubernetes.Definition.ConfigIn(c.Runtimes).(*kubernetes.Config)
	assert.Equal(t, 100, settings.RequestMemoryMiB)
	assert.InDelta(t, 0.05, settings.RequestCPUs, 0)
}

// The file was written by an earlier release, as the field "config" of a sandbox's plan.json.
func TestTheSettingsInAPlanKeepTheirStoredForm(t *testing.T) {
	text, err := os.ReadFile("testdata/runtimes.toml")
	require.NoError(t, err)
	stored, err := os.ReadFile("testdata/runtimes.json")
	require.NoError(t, err)
	c, err := load(t, string(text))
	require.NoError(t, err)

	encoded, err := json.Marshal(c.Runtimes)
	require.NoError(t, err)
	assert.JSONEq(t, string(stored), string(encoded))
	for _, definition := range []*engine.Definition{&docker.Definition, &kubernetes.Definition, &microvm.Definition} {
		restored, err := definition.Restore(stored)
		require.NoError(t, err)
		assert.Equal(t, definition.New(c.Runtimes), restored)
	}
}

func TestABadRuntimeSettingIsNamedWithTheNextStep(t *testing.T) {
	for text, want := range map[string]string{
		`docker.memory_mib = -1`:                                           "runtimes.docker: memory_mib is -1\nuse a number from 64",
		`docker.cpus = nan`:                                                "cpus is NaN\n",
		`docker.pass_env = ["KEY=made-up"]`:                                "the variable \"KEY\" is not named as one can be\n",
		`docker.guest = "andon"`:                                           "does not say where the file is\n",
		`docker.host = "ssh://build"`:                                      "is not an engine's address\n",
		`docker.network = "container:other"`:                               "is not a network's name\n",
		`docker.mounts = [{source = "./cache", target = "/cache"}]`:        "is neither a folder nor a volume\n",
		`docker.mounts = [{source = "/a", target = "/b/../andon"}]`:        "/andon holds the session's own files\n",
		`docker.mounts = [{source = "/a"}]`:                                "is not a place in the sandbox\n",
		`kubernetes.namespace = "My Team"`:                                 "runtimes.kubernetes: namespace \"My Team\" can't be",
		`kubernetes.request_cpus = 3`:                                      "request_cpus is 3\nuse a number from 0.001 to 2",
		`kubernetes.tolerate = [""]`:                                       "every taint\n",
		`kubernetes.mounts = [{target = "/a"}]`:                            "/a has 0 sources\n",
		`kubernetes.mounts = [{claim = "a", secret = "b", target = "/a"}]`: "/a has 2 sources\n",
	} {
		_, err := load(t, "[runtimes]\n"+text)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "made-up")
	}
}
