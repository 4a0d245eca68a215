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

func (e Engine) Start(ctx context.Context, b engine.Box, progress func(string)) error {
	if b.Image == "" {
		return api.Failure(codeDocker, "the session has no image").
			WithHint("pass --image, or set image under [runtimes.docker]; deploy/agent.Dockerfile builds one")
	}
	if err := b.Recall(&e.config.Host); err != nil && !errors.Is(err, engine.ErrGone) {
		return err
	}
	docker, err := e.connect()
	if err != nil {
		return err
	}
	defer docker.Close()

	advice := "see that " + infoCommand(docker) + " works and the registry answers, or raise start_limit_seconds under [runtimes.docker]"
	return b.Patiently(ctx, progress, advice, func(ctx context.Context, patience *engine.Patience) error {
		return explain(docker, e.start(ctx, docker, b, patience))
	})
}

func (e Engine) start(ctx context.Context, docker *client.Client, b engine.Box, patience *engine.Patience) error {
	found, err := find(ctx, docker, b)
	switch {
	case errors.Is(err, errForeign):
		return api.Failure(codeDocker, "a container named %s exists, and is not ours", b.Name).WithHint("rename or remove it")
	case errors.Is(err, engine.ErrGone):
		// Check this first, or the pull would fail with a hint that blames the image.
		if answer, err := docker.Ping(ctx, client.PingOptions{}); err == nil && answer.OSType == "windows" {
			return windowsEngineError()
		}
		lent := lend(docker.DaemonHost(), b)
		err = e.startNew(ctx, docker, b, lent, patience)
		if err != nil && lent != "" && (strings.Contains(err.Error(), lent) || strings.Contains(err.Error(), engine.GuestFile)) {
			// The engine can't see this machine's disk, as when the worker itself runs in a container. Copy the guest instead.
			err = e.startNew(ctx, docker, b, "", patience)
		}
	case err == nil && !found.State.Running:
		err = restart(ctx, docker, found, b)
	}
	return err
}

// startNew creates and starts a container. If it fails, it leaves nothing behind.
func (e Engine) startNew(ctx context.Context, docker *client.Client, b engine.Box, lent string, patience *engine.Patience) (err error) {
	defer func() {
		if err != nil {
			e.discard(ctx, b)
		}
	}()
	made, err := e.create(ctx, docker, b, lent)
	if errdefs.IsNotFound(err) {
		if err := pull(ctx, docker, b.Image, patience); err != nil {
			return err
		}
		made, err = e.create(ctx, docker, b, lent)
	}
	if err != nil {
		return api.Failure(codeDocker, "can't make a container of %s: %w", b.Image, err).
			WithHint("check the image's name, and the settings under [runtimes.docker]")
	}
	// The warnings include each limit that the engine's kernel can't apply.
	for _, warning := range made.Warnings {
		patience.Tell("Docker warns: " + warning)
	}
	patience.Renew()
	return run(ctx, docker, made.ID, b, lent != "")
}

// create waits for the engine's answer even if the start is cancelled, because the engine would create the
// container anyway.
func (e Engine) create(ctx context.Context, docker *client.Client, b engine.Box, lent string) (client.ContainerCreateResult, error) {
	if err := b.Note(docker.DaemonHost()); err != nil {
		return client.ContainerCreateResult{}, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), workLimit)
	defer cancel()
	return docker.ContainerCreate(ctx, e.container(b, lent))
}

// discard removes what a failed or cancelled start has created.
func (e Engine) discard(ctx context.Context, b engine.Box) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerLimit)
	defer cancel()
	_ = e.remove(ctx, b) // The start's error is the one to report. The location stays for the next Remove.
}

// restart starts a container that has stopped, or whose first start was interrupted.
func restart(ctx context.Context, docker *client.Client, found container.InspectResponse, b engine.Box) error {
	isGuest := func(point container.MountPoint) bool { return point.Destination == engine.GuestFile }
	// After an upgrade, the copy of the guest in the container may be the only one.
	_, missing := os.Stat(b.Guest)
	return run(ctx, docker, found.ID, b, missing != nil || slices.ContainsFunc(found.Mounts, isGuest))
}

func run(ctx context.Context, docker *client.Client, id string, b engine.Box, hasGuest bool) error {
	guest := b.Guest
	if hasGuest {
		guest = ""
	}
	if err := deliver(ctx, docker, id, guest); err != nil {
		return fmt.Errorf("can't put andon in the container: %w", err)
	}
	_, err := docker.ContainerStart(ctx, id, client.ContainerStartOptions{})
	switch {
	case err == nil:
		return nil
	case b.Guest == "" && strings.Contains(err.Error(), "executable file not found"):
		return api.Failure(codeDocker, "the image %s has no andon on its PATH", b.Image).
			WithHint("on Linux, install andon again with CGO_ENABLED=0, then " + engine.RestartAdvice + "; " +
				"or build on deploy/agent.Dockerfile, or set guest under [runtimes.docker] to a Linux build")
	}
	return api.Failure(codeDocker, "can't start the container: %w", err).WithHint("check the settings under [runtimes.docker]")
}
