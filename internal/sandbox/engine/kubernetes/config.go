package kubernetes

import (
	"cmp"
	"math"
	"slices"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/lib/lazyregexp"
	"github.com/andon/andon/internal/sandbox/engine"
)

// The default resource requests of a pod. They are far below the limits, because an agent mostly waits.
const (
	defaultRequestCPUs      = 0.1
	defaultRequestMemoryMiB = 256
)

var namespaceName = lazyregexp.New(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// Config is the table [runtimes.kubernetes] of the config file. Its field names are stored in each sandbox's plan.
type Config struct {
	config.SandboxSettings
	Kubeconfig string `toml:"kubeconfig"` // empty for the one that kubectl uses, or else the pod's own account
	Context    string `toml:"context"`
	Namespace  string `toml:"namespace"` // the default tenant's namespace; empty for the one in the context

	User             int               `toml:"user"` // zero for the image's user
	RequestCPUs      float64           `toml:"request_cpus"`
	RequestMemoryMiB int               `toml:"request_memory_mib"`
	NodeSelector     map[string]string `toml:"node_selector"`
	Tolerate         []string          `toml:"tolerate"` // the keys of taints
	PullSecrets      []string          `toml:"pull_secrets"`
	RuntimeClass     string            `toml:"runtime_class"`
	Mounts           []Mount           `toml:"mounts"`

	// EnforcesNetworkPolicy is the operator's promise that the cluster enforces network policies, which no API
	// reports. Without it, offline pods are refused.
	EnforcesNetworkPolicy bool `toml:"enforces_network_policy"`
}

// Mount makes one volume visible inside each pod. Exactly one of its sources is set.
type Mount struct {
	Claim     string `toml:"claim"`
	Secret    string `toml:"secret"`
	ConfigMap string `toml:"config_map"`
	HostPath  string `toml:"host_path"`

	Target   string `toml:"target"`
	Writable bool   `toml:"writable"`
}

// NewEngine returns an engine with these settings.
func (c *Config) NewEngine() engine.Engine { return Engine{*c} }

// Normalize validates the settings and fills in the defaults.
func (c *Config) Normalize() error {
	if c.Namespace != "" && !namespaceName().MatchString(c.Namespace) {
		return config.Errorf("namespace %q can't be a namespace's name", c.Namespace).
			WithHint("use up to 63 lower-case letters, digits and dashes")
	}
	if slices.Contains(c.Tolerate, "") {
		return config.Errorf("tolerate has an empty key, which would stand for every taint").WithHint("name the key of each one")
	}
	if err := config.NormalizeEach("mounts", c.Mounts, normalizeMount); err != nil {
		return err
	}
	if err := c.SandboxSettings.Normalize(); err != nil {
		return err
	}
	return cmp.Or(
		config.NormalizeFile("kubeconfig", &c.Kubeconfig),
		config.NormalizeNumber("user", &c.User, 0, 0, math.MaxInt32),
		config.NormalizeNumber("request_cpus", &c.RequestCPUs, min(defaultRequestCPUs, c.CPUs), 0.001, c.CPUs),
		config.NormalizeNumber("request_memory_mib", &c.RequestMemoryMiB, min(defaultRequestMemoryMiB, c.MemoryMiB), 1, c.MemoryMiB),
	)
}

func normalizeMount(mount Mount) (_ Mount, err error) {
	mount.Target, err = config.NormalizeMountTarget(mount.Target)
	if err != nil {
		return mount, err
	}
	sources := []string{mount.Claim, mount.Secret, mount.ConfigMap, mount.HostPath}
	if named := slices.DeleteFunc(sources, func(source string) bool { return source == "" }); len(named) != 1 {
		return mount, config.Errorf("%s has %d sources", mount.Target, len(named)).WithHint("give it one of claim, secret, config_map and host_path")
	}
	return mount, nil
}
