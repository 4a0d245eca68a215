package config

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/api"
)

const (
	maxRecordingLimitMiB = 1 << 20
	maxStallAfterSeconds = 7 * 24 * 60 * 60
	maxCheckLimitSeconds = 24 * 60 * 60
)

var (
	hostName  = pattern(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	agentName = pattern(`^[a-z0-9][a-z0-9._-]*$`)
	envName   = pattern(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// pattern compiles on first use: each session's holder is this program too, and reads no config.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// normalize checks every value, and gives each the one spelling that its users compare with.
func (c *Config) normalize() error {
	if c.RecordingLimitMiB < 1 || c.RecordingLimitMiB > maxRecordingLimitMiB {
		return fmt.Errorf("recording_limit_mib is %d\nuse a number from 1 to %d", c.RecordingLimitMiB, maxRecordingLimitMiB)
	}
	if c.StallAfterSeconds < 1 || c.StallAfterSeconds > maxStallAfterSeconds {
		return fmt.Errorf("stall_after_seconds is %d\nuse a number from 1 to %d", c.StallAfterSeconds, maxStallAfterSeconds)
	}
	c.DefaultAgent = strings.ToLower(c.DefaultAgent)
	if c.DefaultAgent != "" && !agentName().MatchString(c.DefaultAgent) {
		return fmt.Errorf("default_agent is %q, which can't be an agent's name\nwrite it like \"claude\", or leave it out", c.DefaultAgent)
	}
	if err := normalizeEach(c.AllowedHosts, normalHost); err != nil {
		return fmt.Errorf("allowed_hosts: %w", err)
	}
	if err := normalizeEach(c.AllowedOrigins, normalOrigin); err != nil {
		return fmt.Errorf("allowed_origins: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		agent, err := normalAgent(name, c.Agents[name])
		if err != nil {
			return fmt.Errorf("agent %q: %w", name, err)
		}
		c.Agents[name] = agent
	}
	if err := c.Runtimes.normalize(); err != nil {
		return err
	}
	if err := normalizeEach(c.Repos, normalRepo); err != nil {
		return fmt.Errorf("repos: %w", err)
	}
	for i, repo := range c.Repos {
		if slices.ContainsFunc(c.Repos[:i], func(earlier Repo) bool { return sameFolder(earlier.Path, repo.Path) }) {
			return fmt.Errorf("repos: %s has two entries\nmerge them into one", repo.Path)
		}
	}
	return nil
}

func normalizeEach[T any](values []T, normal func(T) (T, error)) (err error) {
	for i := range values {
		values[i], err = normal(values[i])
		if err != nil {
			return err
		}
	}
	return nil
}

func normalHost(host string) (string, error) {
	name := strings.ToLower(host)
	if addr, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return addr.String(), nil
	}
	if !hostName().MatchString(name) {
		return "", fmt.Errorf("%q is not a host name\nwrite it like andon.example.com, with no scheme, port or wildcard", host)
	}
	return name, nil
}

func normalOrigin(origin string) (string, error) {
	bad := fmt.Errorf("%q is not an origin\nwrite it like https://andon.example.com or http://localhost:5173, with no path or wildcard", origin)
	bare := strings.TrimSuffix(strings.ToLower(origin), "/")
	u, err := url.Parse(bare)
	if err != nil || bare != u.Scheme+"://"+u.Host {
		return "", bad
	}
	defaultPort, ok := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	if _, err := normalHost(u.Hostname()); err != nil || !ok {
		return "", bad
	}
	return strings.TrimSuffix(bare, defaultPort), nil
}

func normalAgent(name string, agent Agent) (Agent, error) {
	if !agentName().MatchString(name) {
		return agent, errors.New("that can't be an agent's name\nuse letters, digits, dots, dashes and underscores")
	}
	agent.Protocol = strings.ToLower(agent.Protocol)
	if !slices.Contains([]api.Protocol{"", api.ProtocolTerminal, api.ProtocolPi, api.ProtocolACP}, api.Protocol(agent.Protocol)) {
		return agent, fmt.Errorf("unknown protocol %q\nuse terminal, pi or acp, or leave it out", agent.Protocol)
	}
	if agent.Command != nil {
		if len(agent.Command) == 0 || agent.Command[0] == "" {
			return agent, errors.New("command names no program\n" + `write it like ["my-agent", "--flag"], or leave it out for a built-in agent`)
		}
		agent.Command[0] = expandHome(agent.Command[0])
	}
	return agent, checkVariables(slices.Sorted(maps.Keys(agent.Env)))
}

func checkVariables(names []string) error {
	for _, variable := range names {
		if !envName().MatchString(variable) {
			// Only the name is quoted, since KEY=value here would hold a secret.
			name, _, _ := strings.Cut(variable, "=")
			return fmt.Errorf("the variable %q is not named as one can be\nuse only letters, digits and underscores", name)
		}
	}
	return nil
}

func normalRepo(repo Repo) (_ Repo, err error) {
	repo.Path, err = normalRepoPath(repo.Path)
	if err != nil {
		return repo, err
	}
	if err := normalizeEach(repo.Copy, normalCopy); err != nil {
		return repo, fmt.Errorf("%s: %w", repo.Path, err)
	}
	if repo.CheckLimitSeconds < 0 || repo.CheckLimitSeconds > maxCheckLimitSeconds {
		return repo, fmt.Errorf("%s: check_limit_seconds is %d\nuse a number from 1 to %d", repo.Path, repo.CheckLimitSeconds, maxCheckLimitSeconds)
	}
	// A blank one would pass anything, and yet allow landing without review.
	repo.Check = strings.TrimSpace(repo.Check)
	return repo, nil
}

func normalRepoPath(path string) (string, error) {
	if api.IsGitURL(path) {
		return path, api.CheckGitURL(path)
	}
	if !filepath.IsAbs(expandHome(path)) {
		return "", fmt.Errorf("path %q does not say where the repository is\ngive each entry a path that starts with / or ~/, or a git URL", path)
	}
	return filepath.Clean(expandHome(path)), nil
}

func normalCopy(path string) (string, error) {
	clean := filepath.Clean(path)
	first, _, _ := strings.Cut(clean, "/")
	if !filepath.IsLocal(path) || first == "." || first == "~" || strings.EqualFold(first, ".git") {
		return "", fmt.Errorf("can't copy %q\nname a file or folder inside the repository, such as .env", path)
	}
	return clean, nil
}
