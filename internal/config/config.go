// Package config reads the user's settings. They never come from a repository, so neither a clone nor an agent's
// edit can choose the commands that Andon runs.
//
// The core, the worker and the CLI use it. Start with Config and Parse. Each sandbox engine defines its own table
// under [runtimes]; see runtimes.go.
package config

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// DefaultRecordingLimitMiB is the default size limit of each session's recording.
const DefaultRecordingLimitMiB = 256

// DefaultStallAfterSeconds is how long a turn may show no progress before the user is alerted, by default. It is long
// enough for most builds and test suites.
const DefaultStallAfterSeconds = 300

// Config is the contents of the config file.
type Config struct {
	AllowedHosts      []string         `toml:"allowed_hosts"`   // lower case, with no port or brackets
	AllowedOrigins    []string         `toml:"allowed_origins"` // as a browser sends them
	RecordingLimitMiB int              `toml:"recording_limit_mib"`
	StallAfterSeconds int              `toml:"stall_after_seconds"`
	DefaultAgent      string           `toml:"default_agent"` // in lower case; empty for none
	Notify            string           `toml:"notify"`        // a shell command
	Agents            map[string]Agent `toml:"agents"`        // by lower-case name
	Repos             []Repo           `toml:"repos"`
	Runtimes          Runtimes         `toml:"runtimes"`
}

// Agent defines an agent, or adds to a built-in one.
type Agent struct {
	Command  []string          `toml:"command"`  // if empty, the built-in agent's command is used
	Protocol string            `toml:"protocol"` // empty if the file names none
	Env      map[string]string `toml:"env"`
}

// Repo says how to prepare one repository's worktrees, and how to check work before it lands.
type Repo struct {
	Path              string   `toml:"path"`                // absolute, or a git URL
	Copy              []string `toml:"copy"`                // what to copy into each worktree; relative to Path, and inside it
	Setup             string   `toml:"setup"`               // the shell command that prepares a new worktree
	Check             string   `toml:"check"`               // the shell command that must pass before work lands
	CheckLimitSeconds int      `toml:"check_limit_seconds"` // zero for api.CheckTimeLimit
}

// Load reads and validates a config file, which may have a table for each of the runtimes. A missing file is an error
// if required is set, as it is when the user named the file. Otherwise Load returns the defaults.
func Load(path string, required bool, runtimes ...RuntimeSchema) (Config, error) {
	data, err := os.ReadFile(path)
	if err != nil && (required || !errors.Is(err, fs.ErrNotExist)) {
		return Config{}, Errorf("can't read the config: %w", err).WithHint("check --config and ANDON_CONFIG")
	}
	return Parse(path, data, runtimes...)
}

// Parse decodes and validates the contents of a config file. Its errors start with the file's name.
func Parse(file string, data []byte, runtimes ...RuntimeSchema) (Config, error) {
	c := Config{RecordingLimitMiB: DefaultRecordingLimitMiB, StallAfterSeconds: DefaultStallAfterSeconds}
	if err := decode(file, data, &c, runtimes); err != nil {
		return Config{}, err
	}
	if err := c.normalize(runtimes); err != nil {
		return Config{}, withPrefix(file+": ", err)
	}
	return c, nil
}

// StallAfter returns how long a turn may show no progress before the user is alerted.
func (c Config) StallAfter() time.Duration { return time.Duration(c.StallAfterSeconds) * time.Second }

// Repo returns the entry for the first of these folders that has one, or the zero Repo.
func (c Config) Repo(paths ...string) Repo {
	for _, path := range paths {
		if path == "" {
			continue
		}
		for _, repo := range c.Repos {
			if sameFolder(repo.Path, ExpandHome(path)) {
				return repo
			}
		}
	}
	return Repo{}
}
