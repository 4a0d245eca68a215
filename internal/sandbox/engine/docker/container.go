package docker

import (
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/andon/andon/internal/sandbox/engine"
)

// container returns the options for creating the sandbox's container. If mountedGuest is not empty, that file is
// mounted as the guest program.
func (e Engine) container(sb engine.Sandbox, mountedGuest string) client.ContainerCreateOptions {
	const cpuPeriod = 100_000 // microseconds
	memory := int64(sb.MemoryMiB) << 20
	host := &container.HostConfig{
		CapDrop:     []string{"ALL"},
		SecurityOpt: []string{"no-new-privileges"},
		IpcMode:     container.IPCModePrivate,
		NetworkMode: container.NetworkMode(e.config.Network),
		Runtime:     e.config.Runtime,
		Init:        new(false), // the guest reaps orphans itself
		// Andon attaches and records the output itself. Podman has no log driver that keeps it byte for byte.
		LogConfig: container.LogConfig{Type: "none"},
		Resources: container.Resources{
			Memory: memory, MemorySwap: memory,
			// Unlike NanoCPUs, a quota may exceed what the machine has.
			CPUPeriod: cpuPeriod, CPUQuota: int64(sb.CPUs * cpuPeriod),
			PidsLimit: new(int64(sb.Processes)),
		},
	}
	if sb.Offline {
		host.NetworkMode = "none"
	}
	if mountedGuest != "" {
		host.Mounts = []mount.Mount{{Type: mount.TypeBind, Source: mountedGuest, Target: engine.GuestFile, ReadOnly: true}}
	}
	for _, named := range e.config.Mounts {
		kind := mount.TypeVolume
		if strings.HasPrefix(named.Source, "/") {
			kind = mount.TypeBind
		}
		host.Mounts = append(host.Mounts, mount.Mount{Type: kind, Source: named.Source, Target: named.Target, ReadOnly: !named.Writable})
	}
	return client.ContainerCreateOptions{
		Name:       sb.Name,
		HostConfig: host,
		Config: &container.Config{
			Image:       sb.Image,
			Entrypoint:  []string{sb.Program(), engine.GuestArgument},
			User:        e.config.User,
			Tty:         sb.TTY,
			OpenStdin:   sb.TTY,
			Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
			Labels:      map[string]string{ownerLabel: sb.Owner, "andon.id": sb.ID, "andon.tenant": sb.Tenant},
		},
	}
}
