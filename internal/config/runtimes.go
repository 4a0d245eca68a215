package config

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// DefaultMemoryMiB and MaxMemoryMiB are the default and the largest memory limit of a sandbox.
const (
	DefaultMemoryMiB = 4096
	MaxMemoryMiB     = 1 << 24
)

// The other defaults of a sandbox.
const (
	defaultCPUs              = 2
	defaultProcesses         = 2048
	defaultStartLimitSeconds = 120
)

// RuntimeSchema describes one table under [runtimes]. Each sandbox engine provides its own.
type RuntimeSchema struct {
	// Name is the table's name in the file, in lower case.
	Name string
	// StoredName is the table's key in Runtimes. It must be an exported Go identifier.
	StoredName string
	// New returns a pointer to an empty struct, whose toml tags are the table's keys.
	New func() RuntimeSettings
}

// RuntimeSettings is the decoded table of one runtime.
type RuntimeSettings interface {
	// Normalize validates the settings and fills in the defaults. It also runs if the file has no such table.
	Normalize() error
}

// Runtimes holds the settings of each sandbox runtime, by its schema's StoredName. It is saved as JSON in the plan
// file from which each sandbox is started.
type Runtimes map[string]RuntimeSettings

// SandboxSettings holds the settings that every sandbox runtime has. Each engine embeds it in its own config.
type SandboxSettings struct {
	Image     string            `toml:"image"` // used if a session names no image
	MemoryMiB int               `toml:"memory_mib"`
	CPUs      float64           `toml:"cpus"`
	Processes int               `toml:"processes"` // threads count too
	Offline   bool              `toml:"offline"`
	Env       map[string]string `toml:"env"`
	PassEnv   []string          `toml:"pass_env"` // the names of the worker's variables to pass in
	// Guest is the path of a static Linux build of andon, which runs inside the sandbox. It defaults to the worker's
	// own program if that is such a build, and otherwise to the andon in the image.
	Guest             string `toml:"guest"`
	StartLimitSeconds int    `toml:"start_limit_seconds"` // how long a start may go without progress
}

func (r Runtimes) normalize(schemas []RuntimeSchema) error {
	for _, schema := range schemas {
		if err := r[schema.StoredName].Normalize(); err != nil {
			return withPrefix("runtimes."+schema.Name+": ", err)
		}
	}
	return nil
}

// Normalize validates the settings, and sets each number that is zero to its default.
func (s *SandboxSettings) Normalize() error {
	return cmp.Or(
		checkVariables(slices.Concat(slices.Sorted(maps.Keys(s.Env)), s.PassEnv)),
		NormalizeNumber("memory_mib", &s.MemoryMiB, DefaultMemoryMiB, 64, MaxMemoryMiB),
		NormalizeNumber("cpus", &s.CPUs, defaultCPUs, 0.01, 4096),
		NormalizeNumber("processes", &s.Processes, defaultProcesses, 64, 1<<22),
		NormalizeNumber("start_limit_seconds", &s.StartLimitSeconds, defaultStartLimitSeconds, 1, 24*60*60),
		NormalizeFile("guest", &s.Guest),
	)
}

// NormalizeNumber replaces zero with the fallback, and checks that the number is in range.
func NormalizeNumber[N int | float64](key string, number *N, fallback, least, most N) error {
	*number = cmp.Or(*number, fallback)
	if *number >= least && *number <= most {
		return nil
	}
	return Errorf("%s is %v", key, *number).WithHint("use a number from %v to %v", least, most)
}

// NormalizeFile expands a leading ~ in an optional path, and checks that the result is absolute.
func NormalizeFile(key string, file *string) error {
	*file = ExpandHome(*file)
	if *file != "" && !filepath.IsAbs(*file) {
		return Errorf("%s %q does not say where the file is", key, *file).WithHint("give a path that starts with / or ~/")
	}
	return nil
}

// NormalizeMountTarget cleans and validates the path at which a mount appears inside a sandbox.
func NormalizeMountTarget(target string) (string, error) {
	clean := path.Clean(target)
	switch {
	case !path.IsAbs(clean) || clean == "/":
		return "", Errorf("target %q is not a place in the sandbox", target).WithHint("give each mount a target such as /cache")
	case strings.HasPrefix(clean+"/", "/andon/"):
		return "", Errorf("/andon holds the session's own files").WithHint("choose a target outside it")
	}
	return clean, nil
}
