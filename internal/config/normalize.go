package config

import (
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
	hostName  = lazyRegexp(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	agentName = lazyRegexp(`^[a-z0-9][a-z0-9._-]*$`)
	envName   = lazyRegexp(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// lazyRegexp compiles a regular expression on first use. Each session runs a copy of this program as its holder
// process, which reads no config and should not pay for the compilation.
func lazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// normalize validates every value, and converts it to the canonical form that other packages compare with.
func (c *Config) normalize(runtimes []RuntimeSchema) error {
	if c.RecordingLimitMiB < 1 || c.RecordingLimitMiB > maxRecordingLimitMiB {
		return Errorf("recording_limit_mib is %d", c.RecordingLimitMiB).WithHint("use a number from 1 to %d", maxRecordingLimitMiB)
	}
	if c.StallAfterSeconds < 1 || c.StallAfterSeconds > maxStallAfterSeconds {
		return Errorf("stall_after_seconds is %d", c.StallAfterSeconds).WithHint("use a number from 1 to %d", maxStallAfterSeconds)
	}
	c.DefaultAgent = strings.ToLower(c.DefaultAgent)
	if c.DefaultAgent != "" && !agentName().MatchString(c.DefaultAgent) {
		return Errorf("default_agent is %q, which can't be an agent's name", c.DefaultAgent).
			WithHint("write it like \"claude\", or leave it out")
	}
	if err := NormalizeEach("allowed_hosts", c.AllowedHosts, normalizeHost); err != nil {
		return err
	}
	if err := NormalizeEach("allowed_origins", c.AllowedOrigins, normalizeOrigin); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		agent, err := normalizeAgent(name, c.Agents[name])
		if err != nil {
			return withPrefix(fmt.Sprintf("agent %q: ", name), err)
		}
		c.Agents[name] = agent
	}
	if err := c.Runtimes.normalize(runtimes); err != nil {
		return err
	}
	if err := NormalizeEach("repos", c.Repos, normalizeRepo); err != nil {
		return err
	}
	for i, repo := range c.Repos {
		if slices.ContainsFunc(c.Repos[:i], func(earlier Repo) bool { return sameFolder(earlier.Path, repo.Path) }) {
			return Errorf("repos: %s has two entries", repo.Path).WithHint("merge them into one")
		}
	}
	return nil
}

// NormalizeEach replaces each value of a list with its normalized form. An error is prefixed with the list's key.
func NormalizeEach[T any](key string, values []T, normalize func(T) (T, error)) (err error) {
	for i := range values {
		values[i], err = normalize(values[i])
		if err != nil {
			return withPrefix(key+": ", err)
		}
	}
	return nil
}

func normalizeHost(host string) (string, error) {
	name := strings.ToLower(host)
	if addr, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return addr.String(), nil
	}
	if !hostName().MatchString(name) {
		return "", Errorf("%q is not a host name", host).WithHint("write it like andon.example.com, with no scheme, port or wildcard")
	}
	return name, nil
}

func normalizeOrigin(origin string) (string, error) {
	bad := Errorf("%q is not an origin", origin).
		WithHint("write it like https://andon.example.com or http://localhost:5173, with no path or wildcard")
	bare := strings.TrimSuffix(strings.ToLower(origin), "/")
	u, err := url.Parse(bare)
	if err != nil || bare != u.Scheme+"://"+u.Host {
		return "", bad
	}
	defaultPort, ok := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	if _, err := normalizeHost(u.Hostname()); err != nil || !ok {
		return "", bad
	}
	return strings.TrimSuffix(bare, defaultPort), nil
}

func normalizeAgent(name string, agent Agent) (Agent, error) {
	if !agentName().MatchString(name) {
		return agent, Errorf("that can't be an agent's name").WithHint("use letters, digits, dots, dashes and underscores")
	}
	agent.Protocol = strings.ToLower(agent.Protocol)
	if !slices.Contains([]api.Protocol{"", api.ProtocolTerminal, api.ProtocolPi, api.ProtocolACP}, api.Protocol(agent.Protocol)) {
		return agent, Errorf("unknown protocol %q", agent.Protocol).WithHint("use terminal, pi or acp, or leave it out")
	}
	if agent.Command != nil {
		if len(agent.Command) == 0 || agent.Command[0] == "" {
			return agent, Errorf("command names no program").
				WithHint(`write it like ["my-agent", "--flag"], or leave it out for a built-in agent`)
		}
		agent.Command[0] = ExpandHome(agent.Command[0])
	}
	return agent, checkVariables(slices.Sorted(maps.Keys(agent.Env)))
}

func checkVariables(names []string) error {
	for _, variable := range names {
		if !envName().MatchString(variable) {
			// Quote only the name, because a mistaken KEY=value would hold a secret.
			name, _, _ := strings.Cut(variable, "=")
			return Errorf("the variable %q is not named as one can be", name).WithHint("use only letters, digits and underscores")
		}
	}
	return nil
}

func normalizeRepo(repo Repo) (_ Repo, err error) {
	repo.Path, err = normalizeRepoPath(repo.Path)
	if err != nil {
		return repo, err
	}
	if err := NormalizeEach(repo.Path, repo.Copy, normalizeCopy); err != nil {
		return repo, err
	}
	if repo.CheckLimitSeconds < 0 || repo.CheckLimitSeconds > maxCheckLimitSeconds {
		return repo, Errorf("%s: check_limit_seconds is %d", repo.Path, repo.CheckLimitSeconds).WithHint("use a number from 1 to %d", maxCheckLimitSeconds)
	}
	// A blank check command counts as no check. Otherwise it would always pass, and so allow landing without review.
	repo.Check = strings.TrimSpace(repo.Check)
	return repo, nil
}

func normalizeRepoPath(path string) (string, error) {
	if api.IsGitURL(path) {
		return path, api.CheckGitURL(path)
	}
	if !filepath.IsAbs(ExpandHome(path)) {
		return "", Errorf("path %q does not say where the repository is", path).
			WithHint("give each entry a path that starts with / or ~/, or a git URL")
	}
	return filepath.Clean(ExpandHome(path)), nil
}

func normalizeCopy(path string) (string, error) {
	clean := filepath.Clean(path)
	first, _, _ := strings.Cut(clean, "/")
	if !filepath.IsLocal(path) || first == "." || first == "~" || strings.EqualFold(first, ".git") {
		return "", Errorf("can't copy %q", path).WithHint("name a file or folder inside the repository, such as .env")
	}
	return clean, nil
}
