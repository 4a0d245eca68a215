package codex

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/cmdline"
	"github.com/andon/andon/internal/lib/environ"
)

// providerConfig is the part of Codex's config that says which server provides its model.
type providerConfig struct {
	Provider string `toml:"model_provider"`
	BaseURL  string `toml:"openai_base_url"`
}

// PrepareSandbox only adds flags. It changes no files, because Codex's home folder may be a mount of the user's own folder.
func (d dialect) PrepareSandbox(argv, env []string) []string {
	flags := []string{"-c", fmt.Sprintf(`projects={%q={trust_level="trusted"}}`, d.controller.WorktreeRoot())}
	if !cmdline.HasFlag(argv, "--dangerously-bypass-hook-trust") {
		flags = append(flags, "--dangerously-bypass-hook-trust")
	}
	// Codex's own sandbox needs namespaces, which a container without capabilities can't make.
	if !cmdline.HasFlag(argv, "--sandbox", "-s", "sandbox_mode", "--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me") {
		flags = append(flags, "--sandbox", "danger-full-access")
	}
	head, tail := splitAtSubcommand(argv)
	return slices.Concat(head, flags, apiKeyFlags(d.controller, argv, env), tail)
}

// apiKeyFlags returns the flags that make Codex use an API key from its environment, which its terminal
// interface otherwise ignores. Logging in with the key would leave a copy in the session's folder.
func apiKeyFlags(c *agent.Controller, argv, env []string) []string {
	keys := []string{"CODEX_API_KEY", "OPENAI_API_KEY"}
	key := slices.IndexFunc(keys, func(name string) bool { return environ.Get(env, name) != "" })
	if key < 0 || cmdline.HasFlag(argv, "--oss", "--profile", "-p") {
		return nil
	}
	home := cmp.Or(environ.Get(env, "CODEX_HOME"), path.Join(c.UserHome, ".codex"))
	if _, err := c.Files.ReadWhole(path.Join(home, "auth.json"), api.MaxText); err == nil {
		return nil // Codex is logged in already.
	}
	config := readProviderConfig(c, home, argv)
	if config.Provider != "" && config.Provider != "openai" {
		return nil
	}
	baseURL := cmp.Or(config.BaseURL, environ.Get(env, "OPENAI_BASE_URL"), "https://api.openai.com/v1")
	return []string{
		"-c", `model_provider="openai-key"`,
		"-c", fmt.Sprintf(`model_providers.openai-key={name="OpenAI",base_url=%q,env_key=%q}`, baseURL, keys[key]),
	}
}

// readProviderConfig reads the config file, and applies the overrides on the command line.
func readProviderConfig(c *agent.Controller, home string, argv []string) (config providerConfig) {
	text, _ := c.Files.ReadWhole(path.Join(home, "config.toml"), api.MaxText) // The file may not exist.
	_ = toml.Unmarshal([]byte(text), &config)                                 // Codex itself reports a broken file.
	for _, argument := range argv {
		name, value, _ := strings.Cut(strings.TrimPrefix(argument, "--config="), "=")
		value = strings.Trim(value, `"' `)
		switch strings.TrimSpace(name) {
		case "model_provider":
			config.Provider = value
		case "openai_base_url":
			config.BaseURL = value
		}
	}
	return config
}
