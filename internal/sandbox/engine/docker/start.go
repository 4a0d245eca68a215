package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

func (e Engine) Start(ctx context.Context, sb engine.Sandbox, progress func(string)) error {
	if sb.Image == "" {
		return api.Failure(codeDocker, "the session has no image").
			WithHint("pass --image, or set image under [runtimes.docker]; deploy/agent.Dockerfile builds one")
	}
	if err := sb.LoadLocation(&e.config.Host); err != nil && !errors.Is(err, engine.ErrGone) {
		return err
	}
	docker, err := e.connect()
	if err != nil {
		return err
	}
	defer docker.Close()

	hint := "see that " + infoCommand(docker) + " works and the registry answers, or raise start_limit_seconds under [runtimes.docker]"
	return sb.WithStartTimeout(ctx, progress, hint, func(ctx context.Context, progress *engine.Progress) error {
		return explain(docker, e.start(ctx, docker, sb, progress))
	})
}

func (e Engine) start(ctx context.Context, docker *client.Client, sb engine.Sandbox, progress *engine.Progress) error {
	found, err := find(ctx, docker, sb)
	switch {
	case errors.Is(err, errForeign):
		return api.Failure(codeDocker, "a container named %s exists, and is not ours", sb.Name).WithHint("rename or remove it")
	case errors.Is(err, engine.ErrGone):
		// Check this first, or the pull would fail with a hint that blames the image.
		if answer, err := docker.Ping(ctx, client.PingOptions{}); err == nil && answer.OSType == "windows" {
			return windowsEngineError()
		}
		mountedGuest := guestToMount(docker.DaemonHost(), sb)
		err = e.startNew(ctx, docker, sb, mountedGuest, progress)
		if err != nil && mountedGuest != "" && (strings.Contains(err.Error(), mountedGuest) || strings.Contains(err.Error(), engine.GuestFile)) {
			// The engine can't see this machine's disk, as when the worker itself runs in a container. Copy the guest instead.
			err = e.startNew(ctx, docker, sb, "", progress)
		}
	case err == nil && !found.State.Running:
		err = restart(ctx, docker, found, sb)
	}
	return err
}

// startNew creates and starts a container. If it fails, it leaves nothing behind.
func (e Engine) startNew(ctx context.Context, docker *client.Client, sb engine.Sandbox, mountedGuest string, progress *engine.Progress) (err error) {
	defer func() {
		if err != nil {
			e.discard(ctx, sb)
		}
	}()
	created, err := e.create(ctx, docker, sb, mountedGuest)
	if errdefs.IsNotFound(err) {
		if err := pull(ctx, docker, sb.Image, progress); err != nil {
			return err
		}
		created, err = e.create(ctx, docker, sb, mountedGuest)
	}
	if err != nil {
		return api.Failure(codeDocker, "can't make a container of %s: %w", sb.Image, err).
			WithHint("check the image's name, and the settings under [runtimes.docker]")
	}
	// The warnings include each limit that the engine's kernel can't apply.
	for _, warning := range created.Warnings {
		progress.Report("Docker warns: " + warning)
	}
	progress.ResetTimeout()
	return run(ctx, docker, created.ID, sb, mountedGuest != "")
}

// create waits for the engine's answer even if the start is cancelled, because the engine would create the
// container anyway.
func (e Engine) create(ctx context.Context, docker *client.Client, sb engine.Sandbox, mountedGuest string) (client.ContainerCreateResult, error) {
	if err := sb.SaveLocation(docker.DaemonHost()); err != nil {
		return client.ContainerCreateResult{}, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), slowCallTimeout)
	defer cancel()
	return docker.ContainerCreate(ctx, e.container(sb, mountedGuest))
}

// discard removes what a failed or cancelled start has created.
func (e Engine) discard(ctx context.Context, sb engine.Sandbox) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	_ = e.remove(ctx, sb) // The start's error is the one to report. The location stays for the next Remove.
}

// restart starts a container that has stopped, or whose first start was interrupted.
func restart(ctx context.Context, docker *client.Client, found container.InspectResponse, sb engine.Sandbox) error {
	isGuest := func(point container.MountPoint) bool { return point.Destination == engine.GuestFile }
	// After an upgrade, the copy of the guest in the container may be the only one.
	_, missing := os.Stat(sb.Guest)
	return run(ctx, docker, found.ID, sb, missing != nil || slices.ContainsFunc(found.Mounts, isGuest))
}

func run(ctx context.Context, docker *client.Client, id string, sb engine.Sandbox, hasGuest bool) error {
	guest := sb.Guest
	if hasGuest {
		guest = ""
	}
	if err := copyIn(ctx, docker, id, guest); err != nil {
		return fmt.Errorf("can't put andon in the container: %w", err)
	}
	_, err := docker.ContainerStart(ctx, id, client.ContainerStartOptions{})
	switch {
	case err == nil:
		return nil
	case sb.Guest == "" && strings.Contains(err.Error(), "executable file not found"):
		return api.Failure(codeDocker, "the image %s has no andon on its PATH", sb.Image).
			WithHint("on Linux, install andon again with CGO_ENABLED=0, then " + engine.RestartHint + "; " +
				"or build on deploy/agent.Dockerfile, or set guest under [runtimes.docker] to a Linux build")
	}
	return api.Failure(codeDocker, "can't start the container: %w", err).WithHint("check the settings under [runtimes.docker]")
}
