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
		return fmt.Errorf("this user may not use the Docker engine at %s\n"+
			"join the docker group and log in again, or run a rootless engine and set host under [runtimes.docker] to its socket; then %s", socket, engine.RestartAdvice)
	case err != nil:
		return fmt.Errorf("there is no Docker engine at %s\nstart one, or set host under [runtimes.docker]", socket)
	}
	return nil
}

// connect makes a client, which agrees on an API version with its first call.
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
		return nil, fmt.Errorf("can't use the Docker engine at %s: %w\n"+
			"check that address, and that DOCKER_CERT_PATH is a folder with ca.pem, cert.pem and key.pem; then %s", host, err, engine.RestartAdvice)
	}
	return docker, nil
}

// explain words the errors of an engine that is down.
func explain(docker *client.Client, err error) error {
	if client.IsErrConnectionFailed(err) || errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the Docker engine at %s does not answer: %w\nstart it, and see that %s works", docker.DaemonHost(), err, infoCommand(docker))
	}
	return err
}

// infoCommand is for a hint. It names the engine, because the docker command may default to another one.
func infoCommand(docker *client.Client) string {
	return engine.SuggestCommand("docker", "--host", docker.DaemonHost(), "info")
}

// host is the config's, or else the one that the docker command would use.
func (e Engine) host() (string, error) {
	host := cmp.Or(e.config.Host, os.Getenv(client.EnvOverrideHost), contextHost(), client.DefaultDockerHost)
	if !strings.HasPrefix(host, "unix://") && !strings.HasPrefix(host, "tcp://") {
		return "", fmt.Errorf("can't reach a Docker engine through %s\nset host under [runtimes.docker] to a unix:// or tcp:// address", host)
	}
	return host, nil
}

// contextHost is where Docker Desktop, Colima and rootless engines say that they listen.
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

// readSettings reads a file of the docker command's. Like that command, it does without one that is missing or broken.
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
