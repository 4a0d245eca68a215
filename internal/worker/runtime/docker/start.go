package docker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/andon/andon/internal/worker/runtime/box"
)

func (e engine) Start(ctx context.Context, b box.Box, progress func(string)) error {
	if b.Image == "" {
		return errors.New("the session has no image\npass --image, or set image under [runtimes.docker]; deploy/agent.Dockerfile builds one")
	}
	if err := b.Recall(&e.config.Host); err != nil && !errors.Is(err, box.ErrGone) {
		return err
	}
	docker, err := e.connect()
	if err != nil {
		return err
	}
	defer docker.Close()

	advice := "see that `docker info` works and the registry answers, or raise start_limit_seconds under [runtimes.docker]"
	return b.Patiently(ctx, progress, advice, func(ctx context.Context, patience *box.Patience) error {
		return explain(docker, e.start(ctx, docker, b, patience))
	})
}

func (e engine) start(ctx context.Context, docker *client.Client, b box.Box, patience *box.Patience) error {
	found, err := find(ctx, docker, b)
	switch {
	case errors.Is(err, errForeign):
		return fmt.Errorf("a container named %s exists, and is not ours\nrename or remove it", b.Name)
	case errors.Is(err, box.ErrGone):
		if err = e.startNew(ctx, docker, b, patience); err != nil {
			e.discard(ctx, b)
		}
	case err == nil && !found.State.Running:
		err = run(ctx, docker, found.ID, b)
	}
	return err
}

func (e engine) startNew(ctx context.Context, docker *client.Client, b box.Box, patience *box.Patience) error {
	made, err := e.create(ctx, docker, b)
	if errdefs.IsNotFound(err) {
		if err := pull(ctx, docker, b.Image, patience); err != nil {
			return err
		}
		made, err = e.create(ctx, docker, b)
	}
	if err != nil {
		return fmt.Errorf("can't make a container of %s: %w\ncheck the image's name, and the settings under [runtimes.docker]", b.Image, err)
	}
	// Among these is each limit that the engine's kernel can't apply.
	for _, warning := range made.Warnings {
		patience.Tell("Docker warns: " + warning)
	}
	patience.Renew()
	return run(ctx, docker, made.ID, b)
}

// create waits for the answer even if the start is cancelled, since the engine would go on without us.
func (e engine) create(ctx context.Context, docker *client.Client, b box.Box) (client.ContainerCreateResult, error) {
	if err := b.Note(docker.DaemonHost()); err != nil {
		return client.ContainerCreateResult{}, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), workLimit)
	defer cancel()
	return docker.ContainerCreate(ctx, e.container(b))
}

// discard removes what a start made before it failed, also if it was cancelled.
func (e engine) discard(ctx context.Context, b box.Box) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerLimit)
	defer cancel()
	_ = e.remove(ctx, b) // The first error is the one to tell, and the note stays for the next Remove.
}

func run(ctx context.Context, docker *client.Client, id string, b box.Box) error {
	if err := deliver(ctx, docker, id, b); err != nil {
		return fmt.Errorf("can't put andon in the container: %w", err)
	}
	_, err := docker.ContainerStart(ctx, id, client.ContainerStartOptions{})
	switch {
	case err == nil:
		return nil
	case b.Guest == "" && strings.Contains(err.Error(), "executable file not found"):
		return fmt.Errorf("the image %s has no andon on its PATH\nbuild on deploy/agent.Dockerfile, or set guest under [runtimes.docker] to a Linux build", b.Image)
	}
	return fmt.Errorf("can't start the container: %w\ncheck the settings under [runtimes.docker]", err)
}

func (e engine) container(b box.Box) client.ContainerCreateOptions {
	const cpuPeriod = 100_000 // microseconds
	memory := int64(b.MemoryMiB) << 20
	host := &container.HostConfig{
		CapDrop:     []string{"ALL"},
		SecurityOpt: []string{"no-new-privileges"},
		IpcMode:     container.IPCModePrivate,
		NetworkMode: container.NetworkMode(e.config.Network),
		Runtime:     e.config.Runtime,
		Init:        new(false), // the guest is one
		LogConfig:   container.LogConfig{Type: "local"},
		Resources: container.Resources{
			Memory: memory, MemorySwap: memory,
			// Unlike NanoCPUs, a quota may be more than the machine has.
			CPUPeriod: cpuPeriod, CPUQuota: int64(b.CPUs * cpuPeriod),
			PidsLimit: new(int64(b.Processes)),
		},
	}
	if b.Offline {
		host.NetworkMode = "none"
	}
	if b.TTY {
		// We record the terminal. A second copy would only slow it.
		host.LogConfig.Type = "none"
	}
	for _, named := range e.config.Mounts {
		kind := mount.TypeVolume
		if strings.HasPrefix(named.Source, "/") {
			kind = mount.TypeBind
		}
		host.Mounts = append(host.Mounts, mount.Mount{Type: kind, Source: named.Source, Target: named.Target, ReadOnly: !named.Writable})
	}
	return client.ContainerCreateOptions{
		Name:       b.Name,
		HostConfig: host,
		Config: &container.Config{
			Image:       b.Image,
			Entrypoint:  []string{b.Program(), box.GuestArgument},
			User:        e.config.User,
			Tty:         b.TTY,
			OpenStdin:   b.TTY,
			Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
			Labels:      map[string]string{ownerLabel: b.Owner, "andon.id": b.ID, "andon.tenant": b.Tenant},
		},
	}
}
