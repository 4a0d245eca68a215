package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// What a pod reserves unless the file says otherwise. An agent mostly waits, so it is far below the limits.
const (
	defaultRequestCPUs      = 0.1
	defaultRequestMemoryMiB = 256
)

var namespaceName = pattern(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// Kubernetes sets up the kubernetes runtime.
type Kubernetes struct {
	Sandbox
	Kubeconfig string `toml:"kubeconfig"` // empty for the one that kubectl uses, or else the pod's own account
	Context    string `toml:"context"`
	Namespace  string `toml:"namespace"` // of the default tenant; empty for the context's

	User             int               `toml:"user"` // zero for the image's
	RequestCPUs      float64           `toml:"request_cpus"`
	RequestMemoryMiB int               `toml:"request_memory_mib"`
	NodeSelector     map[string]string `toml:"node_selector"`
	Tolerate         []string          `toml:"tolerate"` // the keys of taints
	PullSecrets      []string          `toml:"pull_secrets"`
	RuntimeClass     string            `toml:"runtime_class"`
	Mounts           []PodMount        `toml:"mounts"`

	// EnforcesNetworkPolicy is the operator's word for what no API tells. Without it, no pod starts offline.
	EnforcesNetworkPolicy bool `toml:"enforces_network_policy"`
}

// PodMount shows one volume inside each pod.
type PodMount struct {
	Claim     string `toml:"claim"`
	Secret    string `toml:"secret"`
	ConfigMap string `toml:"config_map"`
	HostPath  string `toml:"host_path"`

	Target   string `toml:"target"`
	Writable bool   `toml:"writable"`
}

func (k *Kubernetes) normalize() error {
	if k.Namespace != "" && !namespaceName().MatchString(k.Namespace) {
		return fmt.Errorf("namespace %q can't be a namespace's name\nuse up to 63 lower-case letters, digits and dashes", k.Namespace)
	}
	if slices.Contains(k.Tolerate, "") {
		return errors.New("tolerate has an empty key, which would stand for every taint\nname the key of each one")
	}
	if err := normalizeEach(k.Mounts, normalPodMount); err != nil {
		return fmt.Errorf("mounts: %w", err)
	}
	if err := k.Sandbox.normalize(); err != nil {
		return err
	}
	return cmp.Or(
		normalFile("kubeconfig", &k.Kubeconfig),
		normalNumber("user", &k.User, 0, 0, math.MaxInt32),
		normalNumber("request_cpus", &k.RequestCPUs, min(defaultRequestCPUs, k.CPUs), 0.001, k.CPUs),
		normalNumber("request_memory_mib", &k.RequestMemoryMiB, min(defaultRequestMemoryMiB, k.MemoryMiB), 1, k.MemoryMiB),
	)
}

func normalPodMount(mount PodMount) (_ PodMount, err error) {
	mount.Target, err = normalTarget(mount.Target)
	if err != nil {
		return mount, err
	}
	sources := []string{mount.Claim, mount.Secret, mount.ConfigMap, mount.HostPath}
	if named := slices.DeleteFunc(sources, func(source string) bool { return source == "" }); len(named) != 1 {
		return mount, fmt.Errorf("%s has %d sources\ngive it one of claim, secret, config_map and host_path", mount.Target, len(named))
	}
	return mount, nil
}
