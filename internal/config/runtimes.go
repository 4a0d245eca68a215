package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// What a sandbox gets unless the file says otherwise.
const (
	defaultMemoryMiB         = 4096
	defaultCPUs              = 2
	defaultProcesses         = 2048
	defaultStartLimitSeconds = 120
)

// Runtimes holds the settings of each sandbox runtime.
type Runtimes struct {
	Docker     Docker     `toml:"docker"`
	Kubernetes Kubernetes `toml:"kubernetes"`
	MicroVM    MicroVM    `toml:"microvm"`
}

// Sandbox is what every sandbox runtime takes.
type Sandbox struct {
	Image     string            `toml:"image"` // for a session that names none
	MemoryMiB int               `toml:"memory_mib"`
	CPUs      float64           `toml:"cpus"`
	Processes int               `toml:"processes"` // threads count too
	Offline   bool              `toml:"offline"`
	Env       map[string]string `toml:"env"`
	PassEnv   []string          `toml:"pass_env"` // names of the worker's variables
	// Guest is a static Linux andon to run inside. By default it is ours, if that is one, or else the image's.
	Guest             string `toml:"guest"`
	StartLimitSeconds int    `toml:"start_limit_seconds"` // without progress
}

// normalize also fills in the defaults.
func (r *Runtimes) normalize() error {
	if err := r.Docker.normalize(); err != nil {
		return fmt.Errorf("runtimes.docker: %w", err)
	}
	if err := r.Kubernetes.normalize(); err != nil {
		return fmt.Errorf("runtimes.kubernetes: %w", err)
	}
	if err := r.MicroVM.normalize(); err != nil {
		return fmt.Errorf("runtimes.microvm: %w", err)
	}
	return nil
}

// normalize gives the default to each number that is zero.
func (s *Sandbox) normalize() error {
	return cmp.Or(
		checkVariables(slices.Concat(slices.Sorted(maps.Keys(s.Env)), s.PassEnv)),
		normalNumber("memory_mib", &s.MemoryMiB, defaultMemoryMiB, 64, 1<<24),
		normalNumber("cpus", &s.CPUs, defaultCPUs, 0.01, 4096),
		normalNumber("processes", &s.Processes, defaultProcesses, 64, 1<<22),
		normalNumber("start_limit_seconds", &s.StartLimitSeconds, defaultStartLimitSeconds, 1, 24*60*60),
		normalFile("guest", &s.Guest),
	)
}

func normalNumber[N int | float64](key string, number *N, usual, least, most N) error {
	*number = cmp.Or(*number, usual)
	if *number >= least && *number <= most {
		return nil
	}
	return fmt.Errorf("%s is %v\nuse a number from %v to %v", key, *number, least, most)
}

// normalFile checks the path of a file that may be left out.
func normalFile(key string, file *string) error {
	*file = expandHome(*file)
	if *file != "" && !filepath.IsAbs(*file) {
		return fmt.Errorf("%s %q does not say where the file is\ngive a path that starts with / or ~/", key, *file)
	}
	return nil
}

// normalTarget checks where a mount appears inside a sandbox.
func normalTarget(target string) (string, error) {
	clean := path.Clean(target)
	switch {
	case !path.IsAbs(clean) || clean == "/":
		return "", fmt.Errorf("target %q is not a place in the sandbox\ngive each mount a target such as /cache", target)
	case strings.HasPrefix(clean+"/", "/andon/"):
		return "", errors.New("/andon holds the session's own files\nchoose a target outside it")
	}
	return clean, nil
}
