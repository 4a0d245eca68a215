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

	"github.com/andon/andon/internal/sandbox/engine"
)

func (e Engine) Start(ctx context.Context, b engine.Box, progress func(string)) error {
	if b.Image == "" {
		return errors.New("the session has no image\npass --image, or set image under [runtimes.docker]; deploy/agent.Dockerfile builds one")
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
		return fmt.Errorf("a container named %s exists, and is not ours\nrename or remove it", b.Name)
	case errors.Is(err, engine.ErrGone):
		// Otherwise the pull would fail, with a hint that blames the image.
		if answer, err := docker.Ping(ctx, client.PingOptions{}); err == nil && answer.OSType == "windows" {
			return errWindows
		}
		lent := lend(docker.DaemonHost(), b)
		err = e.startNew(ctx, docker, b, lent, patience)
		if err != nil && lent != "" && (strings.Contains(err.Error(), lent) || strings.Contains(err.Error(), engine.GuestFile)) {
			// The engine does not see our disk, as when this worker is itself in a container.
			err = e.startNew(ctx, docker, b, "", patience)
		}
	case err == nil && !found.State.Running:
		err = restart(ctx, docker, found, b)
	}
	return err
}

// startNew leaves nothing if it fails.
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
		return fmt.Errorf("can't make a container of %s: %w\ncheck the image's name, and the settings under [runtimes.docker]", b.Image, err)
	}
	// Among these is each limit that the engine's kernel can't apply.
	for _, warning := range made.Warnings {
		patience.Tell("Docker warns: " + warning)
	}
	patience.Renew()
	return run(ctx, docker, made.ID, b, lent != "")
}

// create waits for the answer even if the start is cancelled, since the engine would go on without us.
func (e Engine) create(ctx context.Context, docker *client.Client, b engine.Box, lent string) (client.ContainerCreateResult, error) {
	if err := b.Note(docker.DaemonHost()); err != nil {
		return client.ContainerCreateResult{}, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), workLimit)
	defer cancel()
	return docker.ContainerCreate(ctx, e.container(b, lent))
}

// discard removes what a start made before it failed, also if it was cancelled.
func (e Engine) discard(ctx context.Context, b engine.Box) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerLimit)
	defer cancel()
	_ = e.remove(ctx, b) // The first error is the one to tell, and the note stays for the next Remove.
}

// restart runs a container that has stopped, or whose first start was cut short.
func restart(ctx context.Context, docker *client.Client, found container.InspectResponse, b engine.Box) error {
	isGuest := func(point container.MountPoint) bool { return point.Destination == engine.GuestFile }
	// After an upgrade, the copy that is inside may be the only one.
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
		return fmt.Errorf("the image %s has no andon on its PATH\n"+
			"on Linux, install andon again with CGO_ENABLED=0, then restart the worker (for a core on your own machine, `andon shutdown` and `andon`); "+
			"or build on deploy/agent.Dockerfile, or set guest under [runtimes.docker] to a Linux build", b.Image)
	}
	return fmt.Errorf("can't start the container: %w\ncheck the settings under [runtimes.docker]", err)
}
