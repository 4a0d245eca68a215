package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// Option changes an installation before its core starts.
type Option func(*Andon)

// WithConfig writes the config file.
func WithConfig(toml string) Option {
	return func(a *Andon) { a.WriteFile(a.Config, toml) }
}

// WithEnv adds NAME=VALUE pairs to the environment.
func WithEnv(pairs ...string) Option {
	return func(a *Andon) { a.Env = append(a.Env, pairs...) }
}

// WithServeArgs adds flags to andon serve.
func WithServeArgs(args ...string) Option {
	return func(a *Andon) { a.serveArgs = append(a.serveArgs, args...) }
}

// WithStandInRuntimes uses the build of andon that also has the runtimes "polled" and "readonly".
func WithStandInRuntimes() Option {
	return func(a *Andon) { a.binary = standInBinary.path(a.t) }
}

// WithACPStandIn configures the stand-in ACP agent, with these flags, as the agent "standin". It replaces the config file.
func WithACPStandIn(flags ...string) Option {
	return func(a *Andon) {
		command, err := json.Marshal(append([]string{acpStandInBinary.path(a.t)}, flags...))
		require.NoError(a.t, err)
		a.WriteFile(a.Config, fmt.Sprintf("[agents.standin]\nprotocol = \"acp\"\ncommand = %s\n", command))
	}
}

// WithoutDocker points the docker runtime at a socket in the test's folder, where nothing listens.
func WithoutDocker(a *Andon) {
	a.Env = append(a.Env, "DOCKER_HOST=unix://"+a.Path("docker.sock"))
}

// prependPath puts a folder first on the PATH of every process that is started from now on.
func prependPath(a *Andon, dir string) {
	for _, variable := range slices.Backward(a.Env) {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			a.Env = append(a.Env, "PATH="+dir+":"+path)
			return
		}
	}
}
