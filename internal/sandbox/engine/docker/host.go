package docker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/moby/client"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

func (e Engine) Check() error {
	host, err := e.host()
	if err != nil {
		return err
	}
	socket, local := strings.CutPrefix(host, "unix://")
	if !local {
		return nil
	}
	switch err := unix.Access(socket, unix.W_OK); {
	case errors.Is(err, fs.ErrPermission):
		return api.Failure(codeDocker, "this user may not use the Docker engine at %s", socket).
			WithHint("join the docker group and log in again, or run a rootless engine and set host under [runtimes.docker] to its socket; then %s", engine.RestartHint)
	case err != nil:
		return api.Failure(codeDocker, "there is no Docker engine at %s", socket).WithHint("start one, or set host under [runtimes.docker]")
	}
	return nil
}

// connect returns a client, which negotiates the API version on its first call.
func (e Engine) connect() (*client.Client, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	host, err := e.host()
	if err != nil {
		return nil, err
	}
	options := []client.Opt{client.WithHost(host)}
	if strings.HasPrefix(host, "tcp://") {
		options = []client.Opt{client.WithTLSClientConfigFromEnv(), client.WithHost(host)}
	}
	docker, err := client.New(options...)
	if err != nil {
		return nil, api.Failure(codeDocker, "can't use the Docker engine at %s: %w", host, err).
			WithHint("check that address, and that DOCKER_CERT_PATH is a folder with ca.pem, cert.pem and key.pem; then %s", engine.RestartHint)
	}
	return docker, nil
}

// explain adds a hint to the errors of an engine that is down.
func explain(docker *client.Client, err error) error {
	if client.IsErrConnectionFailed(err) || errors.Is(err, context.DeadlineExceeded) {
		return api.Failure(codeDocker, "the Docker engine at %s does not answer: %w", docker.DaemonHost(), err).WithHint("start it, and see that %s works", infoCommand(docker))
	}
	return err
}

// infoCommand returns a command for a hint. It names the engine, because the docker command may default to another
// one.
func infoCommand(docker *client.Client) string {
	return engine.SuggestCommand("docker", "--host", docker.DaemonHost(), "info")
}

// host returns the engine's address from the config, or else the one that the docker command would use.
func (e Engine) host() (string, error) {
	host := cmp.Or(e.config.Host, os.Getenv(client.EnvOverrideHost), contextHost(), client.DefaultDockerHost)
	if !strings.HasPrefix(host, "unix://") && !strings.HasPrefix(host, "tcp://") {
		return "", api.Failure(codeDocker, "can't reach a Docker engine through %s", host).
			WithHint("set host under [runtimes.docker] to a unix:// or tcp:// address")
	}
	return host, nil
}

// contextHost returns the address in the current Docker context, which Docker Desktop, Colima and rootless engines
// set.
func contextHost() string {
	var settings struct{ CurrentContext string }
	readSettings("config.json", &settings)
	name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), settings.CurrentContext)

	var meta struct {
		Endpoints struct{ Docker struct{ Host string } }
	}
	readSettings(fmt.Sprintf("contexts/meta/%x/meta.json", sha256.Sum256([]byte(name))), &meta)
	return meta.Endpoints.Docker.Host
}

// readSettings reads one of the docker command's JSON files. Like that command, it ignores a missing or broken
// file.
func readSettings(name string, into any) {
	folder := os.Getenv("DOCKER_CONFIG")
	if folder == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return
		}
		folder = filepath.Join(home, ".docker")
	}
	if data, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
		_ = json.Unmarshal(data, into)
	}
}
