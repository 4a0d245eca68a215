package config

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
	Processes int               `toml:"processes"`
	Offline   bool              `toml:"offline"`
	Env       map[string]string `toml:"env"`
	PassEnv   []string          `toml:"pass_env"` // names of the worker's variables
	// Guest is a static Linux andon to run inside. By default it is ours, if that is one, or else the image's.
	Guest             string `toml:"guest"`
	StartLimitSeconds int    `toml:"start_limit_seconds"` // without progress
}

// Docker sets up the docker runtime.
type Docker struct {
	Sandbox
}

// Kubernetes sets up the kubernetes runtime.
type Kubernetes struct {
	Sandbox
}

// normalize also fills in the defaults.
func (r *Runtimes) normalize() error { return r.MicroVM.normalize() }
