package docker

import (
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/lib/lazyregexp"
	"github.com/andon/andon/internal/sandbox/engine"
)

var dockerName = lazyregexp.New(`^[a-zA-Z0-9][a-zA-Z0-9_.-]+$`)

// Config is the table [runtimes.docker] of the config file. Its field names are stored in each sandbox's plan.
type Config struct {
	config.SandboxSettings
	Host    string  `toml:"host"`    // empty for the host that the docker command uses
	User    string  `toml:"user"`    // empty for the image's user
	Network string  `toml:"network"` // empty for Docker's default network
	Runtime string  `toml:"runtime"` // such as runsc; empty for Docker's default runtime
	Mounts  []Mount `toml:"mounts"`
}

// Mount makes a folder or a volume visible inside each container.
type Mount struct {
	Source   string `toml:"source"` // a path on the engine's machine, or a volume's name
	Target   string `toml:"target"`
	Writable bool   `toml:"writable"`
}

// NewEngine returns an engine with these settings.
func (c *Config) NewEngine() engine.Engine { return Engine{*c} }

// Normalize validates the settings and fills in the defaults.
func (c *Config) Normalize() error {
	if c.Host != "" && !strings.HasPrefix(c.Host, "unix:///") && !strings.HasPrefix(c.Host, "tcp://") {
		return config.Errorf("host %q is not an engine's address", c.Host).
			WithHint("write it like unix:///var/run/docker.sock or tcp://build.example.com:2376")
	}
	if c.Network != "" && !dockerName().MatchString(c.Network) {
		return config.Errorf("network %q is not a network's name", c.Network).WithHint("use one that `docker network ls` shows")
	}
	if err := config.NormalizeEach("mounts", c.Mounts, normalizeMount); err != nil {
		return err
	}
	return c.SandboxSettings.Normalize()
}

func normalizeMount(mount Mount) (_ Mount, err error) {
	mount.Source = config.ExpandHome(mount.Source)
	if !filepath.IsAbs(mount.Source) && !dockerName().MatchString(mount.Source) {
		return mount, config.Errorf("source %q is neither a folder nor a volume", mount.Source).
			WithHint("give a path that starts with / or ~/, or a volume's name")
	}
	mount.Target, err = config.NormalizeMountTarget(mount.Target)
	return mount, err
}
