package config

import (
	"fmt"
	"path/filepath"
	"strings"
)

var dockerName = pattern(`^[a-zA-Z0-9][a-zA-Z0-9_.-]+$`)

// Docker sets up the docker runtime.
type Docker struct {
	Sandbox
	Host    string        `toml:"host"`    // empty for the one that the docker command uses
	User    string        `toml:"user"`    // empty for the image's
	Network string        `toml:"network"` // empty for the engine's bridge
	Runtime string        `toml:"runtime"` // such as runsc; empty for the engine's
	Mounts  []DockerMount `toml:"mounts"`
}

// DockerMount shows a folder or a volume inside each container.
type DockerMount struct {
	Source   string `toml:"source"` // a path on the engine's machine, or a volume's name
	Target   string `toml:"target"`
	Writable bool   `toml:"writable"`
}

func (d *Docker) normalize() error {
	if d.Host != "" && !strings.HasPrefix(d.Host, "unix:///") && !strings.HasPrefix(d.Host, "tcp://") {
		return fmt.Errorf("host %q is not an engine's address\nwrite it like unix:///var/run/docker.sock or tcp://build.example.com:2376", d.Host)
	}
	if d.Network != "" && !dockerName().MatchString(d.Network) {
		return fmt.Errorf("network %q is not a network's name\nuse one that `docker network ls` shows", d.Network)
	}
	if err := normalizeEach(d.Mounts, normalDockerMount); err != nil {
		return fmt.Errorf("mounts: %w", err)
	}
	return d.Sandbox.normalize()
}

func normalDockerMount(mount DockerMount) (_ DockerMount, err error) {
	mount.Source = expandHome(mount.Source)
	if !filepath.IsAbs(mount.Source) && !dockerName().MatchString(mount.Source) {
		return mount, fmt.Errorf("source %q is neither a folder nor a volume\ngive a path that starts with / or ~/, or a volume's name", mount.Source)
	}
	mount.Target, err = normalTarget(mount.Target)
	return mount, err
}
