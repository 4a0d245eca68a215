package unattended

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/lib/environ"
)

// codexConfig is the part of Codex's config that says where its model is.
type codexConfig struct {
	Provider string `toml:"model_provider"`
	BaseURL  string `toml:"openai_base_url"`
}

// codexFlags change nothing on disk, since Codex's home may be a mount of the user's own.
func codexFlags(d *agent.Controller, argv, env []string) []string {
	flags := []string{"-c", fmt.Sprintf(`projects={%q={trust_level="trusted"}}`, cmp.Or(d.Top, d.Dir))}
	if !hasFlag(argv, "--dangerously-bypass-hook-trust") {
		flags = append(flags, "--dangerously-bypass-hook-trust")
	}
	// Its own sandbox needs namespaces, which a container without capabilities can't make.
	if !hasFlag(argv, "--sandbox", "-s", "sandbox_mode", "--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me") {
		flags = append(flags, "--sandbox", "danger-full-access")
	}
	return append(flags, codexKeyFlags(d, argv, env)...)
}

// codexKeyFlags make Codex use an API key in its environment, which its terminal interface
// otherwise ignores. Logging in with the key would leave a copy in the session's folder.
func codexKeyFlags(d *agent.Controller, argv, env []string) []string {
	keys := []string{"CODEX_API_KEY", "OPENAI_API_KEY"}
	key := slices.IndexFunc(keys, func(name string) bool { return environ.Get(env, name) != "" })
	if key < 0 || hasFlag(argv, "--oss", "--profile", "-p") {
		return nil
	}
	home := cmp.Or(environ.Get(env, "CODEX_HOME"), path.Join(d.UserHome, ".codex"))
	if _, err := d.ReadWhole(path.Join(home, "auth.json"), api.MaxText); err == nil {
		return nil // It has a login.
	}
	config := readCodexConfig(d, home, argv)
	if config.Provider != "" && config.Provider != "openai" {
		return nil
	}
	baseURL := cmp.Or(config.BaseURL, environ.Get(env, "OPENAI_BASE_URL"), "https://api.openai.com/v1")
	return []string{
		"-c", `model_provider="openai-key"`,
		"-c", fmt.Sprintf(`model_providers.openai-key={name="OpenAI",base_url=%q,env_key=%q}`, baseURL, keys[key]),
	}
}

// readCodexConfig applies the command line's overrides to the config file.
func readCodexConfig(d *agent.Controller, home string, argv []string) (config codexConfig) {
	text, _ := d.ReadWhole(path.Join(home, "config.toml"), api.MaxText) // There may be none.
	_ = toml.Unmarshal([]byte(text), &config)                           // Codex itself reports a broken one.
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

func hasFlag(argv []string, flags ...string) bool {
	return slices.ContainsFunc(argv, func(argument string) bool {
		name, _, _ := strings.Cut(argument, "=")
		return slices.Contains(flags, name)
	})
}
