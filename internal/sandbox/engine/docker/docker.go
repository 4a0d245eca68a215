// Package docker runs each sandbox as a container, through the Docker Engine API. It runs in the worker and in
// bridges. Start with Definition, and then Start in start.go.
package docker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/engine"
)

const (
	ownerLabel = "andon.owner"

	codeDocker = "docker_failed"

	// callTimeout bounds a call that a healthy engine answers at once.
	callTimeout = 30 * time.Second
	// slowCallTimeout bounds the creation or removal of a container, which may have very many files.
	slowCallTimeout = 3 * time.Minute
)

var errForeign = fmt.Errorf("%w, and another container has its name", engine.ErrGone)

func windowsEngineError() error {
	return api.Failure(codeDocker, "the Docker engine runs Windows containers").WithHint("switch it to Linux containers")
}

// Definition registers the engine as the runtime "docker".
var Definition = engine.Definition{
	Name:       "docker",
	StoredName: "Docker",
	NewConfig:  func() engine.Config { return new(Config) },
}

// Engine runs sandboxes as containers.
type Engine struct{ config Config }

func (e Engine) Settings() config.SandboxSettings { return e.config.SandboxSettings }

func (e Engine) Probe(ctx context.Context) error {
	return e.call(ctx, callTimeout, func(ctx context.Context, docker *client.Client) error {
		answer, err := docker.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true})
		if err == nil && answer.OSType == "windows" {
			return windowsEngineError()
		}
		return err
	})
}

func (e Engine) Signal(ctx context.Context, sb engine.Sandbox, name string) error {
	return e.callOnContainer(ctx, sb, callTimeout, func(ctx context.Context, docker *client.Client, found container.InspectResponse) error {
		_, err := docker.ContainerKill(ctx, found.ID, client.ContainerKillOptions{Signal: name})
		return err
	})
}

func (e Engine) StopReason(ctx context.Context, sb engine.Sandbox) (stopReason string, err error) {
	err = e.callOnContainer(ctx, sb, callTimeout, func(_ context.Context, _ *client.Client, found container.InspectResponse) error {
		stopReason = stopReasonOf(found.State, sb)
		return nil
	})
	return stopReason, err
}

func stopReasonOf(state *container.State, sb engine.Sandbox) string {
	const killed = 128 + 9 // the exit code after SIGKILL
	switch {
	case state.Running:
		return ""
	case state.OOMKilled:
		return fmt.Sprintf("the container ran out of memory at %d MiB, and was killed\nraise memory_mib under [runtimes.docker]", sb.MemoryMiB)
	case state.Error != "":
		return "the container could not run: " + state.Error
	case state.Status == container.StateCreated:
		return "the container has not started"
	case state.ExitCode == killed:
		return "the container was killed"
	}
	return fmt.Sprintf("the container stopped, with code %d", state.ExitCode)
}

func (e Engine) Remove(ctx context.Context, sb engine.Sandbox) error {
	sb.AwaitCreation(ctx, func() bool {
		_, err := e.StopReason(ctx, sb)
		return errors.Is(err, engine.ErrGone) && !errors.Is(err, errForeign)
	})
	return e.remove(ctx, sb)
}

func (e Engine) remove(ctx context.Context, sb engine.Sandbox) error {
	err := e.callOnContainer(ctx, sb, slowCallTimeout, func(ctx context.Context, docker *client.Client, found container.InspectResponse) error {
		// This removes the anonymous volumes that the image asked for. Named volumes stay.
		_, err := docker.ContainerRemove(ctx, found.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		if !errdefs.IsConflict(err) {
			return err
		}
		// Another removal is under way.
		wait := docker.ContainerWait(ctx, found.ID, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
		select {
		case err := <-wait.Error:
			return err
		case result := <-wait.Result:
			if result.Error != nil {
				return errors.New(result.Error.Message)
			}
			return nil
		}
	})
	switch {
	case errors.Is(err, errForeign):
		return nil
	case err == nil, errors.Is(err, engine.ErrGone), errdefs.IsNotFound(err):
		return sb.ForgetLocation()
	}
	return err
}

// call runs use with a new client and a timeout. A stream that use opens outlives both.
func (e Engine) call(ctx context.Context, timeout time.Duration, use func(context.Context, *client.Client) error) error {
	docker, err := e.connect()
	if err != nil {
		return err
	}
	defer docker.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return explain(docker, use(ctx, docker))
}

// callOnContainer is like call, but also finds the sandbox's container.
func (e Engine) callOnContainer(ctx context.Context, sb engine.Sandbox, timeout time.Duration, use func(context.Context, *client.Client, container.InspectResponse) error) error {
	if err := sb.LoadLocation(&e.config.Host); err != nil {
		return err
	}
	return e.call(ctx, timeout, func(ctx context.Context, docker *client.Client) error {
		found, err := find(ctx, docker, sb)
		if err != nil {
			return err
		}
		return use(ctx, docker, found)
	})
}

// find returns the sandbox's container. Callers continue with its id, because another container could take over
// the name.
func find(ctx context.Context, docker *client.Client, sb engine.Sandbox) (container.InspectResponse, error) {
	answer, err := docker.ContainerInspect(ctx, sb.Name, client.ContainerInspectOptions{})
	found := answer.Container
	switch {
	case errdefs.IsNotFound(err):
		return found, engine.ErrGone
	case err != nil:
		return found, err
	case found.Config == nil || found.State == nil:
		return found, fmt.Errorf("the engine's description of %s is incomplete", sb.Name)
	}
	if owner, labelled := found.Config.Labels[ownerLabel]; !labelled || owner != sb.Owner {
		return found, errForeign
	}
	return found, nil
}
