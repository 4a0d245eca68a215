package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/engine/docker"
	"github.com/andon/andon/internal/sandbox/engine/kubernetes"
	"github.com/andon/andon/internal/sandbox/engine/microvm"
)

const sample = `allowed_hosts = ["Andon.example.com", "[::2]"]
allowed_origins = ["https://UI.example.com:443/", "http://localhost:5173"]
recording_limit_mib = 8

[agents.mine]
command = ["~/bin/my-agent", "~/kept"]
protocol = "terminal"
env = { Key = "é" }

[agents.claude.env]
NO_COLOR = "1"

[[repos]]
path = "~/shop/"
copy = ["./.env"]
setup = """
npm ci
make"""

[[repos]]
path = "/srv/blog"
`

// engines are the schemas of the built-in engines, so that the tests cover the whole file that users write.
var engines = []config.RuntimeSchema{docker.Definition.Schema(), kubernetes.Definition.Schema(), microvm.Definition.Schema()}

func load(t *testing.T, text string) (config.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return config.Load(path, true, engines...)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	want := config.Config{
		AllowedHosts:      []string{"andon.example.com", "::2"},
		AllowedOrigins:    []string{"https://ui.example.com", "http://localhost:5173"},
		RecordingLimitMiB: 8,
		StallAfterSeconds: config.DefaultStallAfterSeconds,
		Agents: map[string]config.Agent{
			"mine":   {Command: []string{"/home/me/bin/my-agent", "~/kept"}, Protocol: "terminal", Env: map[string]string{"Key": "é"}},
			"claude": {Env: map[string]string{"NO_COLOR": "1"}},
		},
		Repos: []config.Repo{{Path: "/home/me/shop", Copy: []string{".env"}, Setup: "npm ci\nmake"}, {Path: "/srv/blog"}},
	}
	defaults, err := load(t, "")
	require.NoError(t, err)
	want.Runtimes = defaults.Runtimes
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)

	for name, text := range map[string]string{
		"clean":           sample,
		"BOM":             "\ufeff" + sample,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(sample, "\n", "\r"),
		"mixed line ends": strings.Replace(sample, "\n", "\r\n", 9),
		"no last newline": strings.TrimSpace(sample),
		"upper case":      strings.NewReplacer("agents.mine", "AGENTS.Mine", "env =", "ENV =", "terminal", "Terminal", "path", "Path").Replace(sample),
		"mixed case":      strings.Replace(sample, "[[repos]]", "[[Repos]]", 1),
	} {
		got, err := load(t, text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestAMissingFileIsAnErrorOnlyIfItWasNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "none.toml")

	got, err := config.Load(path, false, engines...)
	require.NoError(t, err)
	empty, err := load(t, "")
	require.NoError(t, err)
	assert.Equal(t, empty, got)
	assert.Equal(t, []int{256, 300}, []int{got.RecordingLimitMiB, got.StallAfterSeconds})

	_, err = config.Load(path, true)
	assert.ErrorContains(t, err, path)
}

func TestAMistakeIsNamedWithItsNextStep(t *testing.T) {
	for text, want := range map[string]string{
		"\nalowed_hosts = []":                                          "config.toml:2: unknown key \"alowed_hosts\"\ndid you mean \"allowed_hosts\"?",
		"[agent.x]":                                                    "config.toml:1: unknown key \"agent\"\ndid you mean \"agents\"?",
		"[[repos]]\npath = '/a'\nsetpu = ''":                           "config.toml:3: unknown key \"setpu\"\ndid you mean \"setup\"?",
		"agents = { x = { comand = ['x'] } }":                          `did you mean "command"?`,
		"[agents.x]\ncommand = 'x --flag'":                             "config.toml:2: command has the wrong kind of value\nexpected a list",
		"[agents.x]\nenv = { PORT = 1 }":                               "PORT has the wrong kind of value\nexpected text in quotes",
		"[agents.x]\n[agents.X]":                                       "config.toml:2: ",
		"\n\nallowed_hosts = [":                                        "config.toml:3: ",
		"allowed_hosts = ['a.example:80']":                             `"a.example:80" is not a host name`,
		"allowed_hosts = ['*']":                                        "is not a host name",
		"allowed_origins = ['a.example']":                              "is not an origin",
		"allowed_origins = ['https://a.example/ui']":                   "is not an origin",
		"allowed_origins = ['https://*.example']":                      "is not an origin",
		"recording_limit_mib = 0":                                      "recording_limit_mib is 0",
		"[agents.'a b']":                                               "can't be an agent's name",
		"[agents.x]\nprotocol = 'telnet'":                              `unknown protocol "telnet"`,
		"[agents.x]\ncommand = []":                                     "command names no program",
		"[agents.x]\nenv = { 'A=B' = '' }":                             `"A" is not named as one can be`,
		"[[repos]]\npath = '/a'\nnotify = 'x'":                         "config.toml:3: notify is under a table",
		"\n# caf\xe9":                                                  "config.toml:2: this is not UTF-8",
		"#\x00 \x00":                                                   "config.toml:1: this is not UTF-8",
		"notify = “x”":                                                 "U+201C '“' can't stand here",
		"notify\u00a0= 'x'":                                            "U+00A0 can't stand here",
		"notify =\u00a0'x'":                                            "U+00A0 can't stand here",
		"repos = [{ path = '/a', check_limit_seconds = -1 }]":          "check_limit_seconds is -1",
		"repos = [{ path = '/a', check_limit_seconds = 99999999999 }]": "use a number from 1 to 86400",
		"[[repos]]\npath = 'shop'":                                     "starts with / or ~/",
		"[[repos]]\npath = '/a'\ncopy = ['../x']":                      `can't copy "../x"`,
		"[[repos]]\npath = '/a'\ncopy = ['.git/x']":                    `can't copy ".git/x"`,
		"repos = [{ path = '/a' }, { path = '/a/' }]":                  "/a has two entries",
	} {
		_, err := load(t, text)
		require.ErrorContains(t, err, want, text)
		assert.Contains(t, err.Error(), "\n", text)
	}
}

func TestAnErrorDoesNotRepeatASecret(t *testing.T) {
	for _, env := range []string{`{ KEY = "made-up-secret }`, `{ "KEY=made-up-secret" = "" }`} {
		_, err := load(t, "[agents.x]\nenv = "+env)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "made-up-secret")
	}
}

func TestARepoIsFoundByAnyOfItsNames(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	shop := filepath.Join(home, "shop")
	require.NoError(t, os.Mkdir(shop, 0o700))
	require.NoError(t, os.Symlink(shop, filepath.Join(home, "link")))
	c, err := load(t, "repos = [{ path = '/other', setup = 'other' }, { path = '~/link', setup = 'shop' }]")
	require.NoError(t, err)

	assert.Equal(t, "shop", c.Repo(shop+"/").Setup)
	assert.Equal(t, "shop", c.Repo("/unknown", "~/shop", "/other").Setup)
	assert.Zero(t, c.Repo("", home))
}

func TestTheDefaultPlacesFollowXDG(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	t.Setenv("XDG_CONFIG_HOME", "/etc/me")
	t.Setenv("XDG_DATA_HOME", "relative, so ignored")

	assert.Equal(t, "/etc/me/andon/config.toml", config.DefaultFile())
	assert.Equal(t, "/home/me/.local/share/andon", config.DefaultDataDir())
}

func TestABlankCheckIsNoCheck(t *testing.T) {
	c, err := load(t, `repos = [{ path = "/a", check = " \n" }, { path = "/b", check = "make test", check_limit_seconds = 90 }]`)
	require.NoError(t, err)
	assert.Equal(t, []config.Repo{{Path: "/a"}, {Path: "/b", Check: "make test", CheckLimitSeconds: 90}}, c.Repos)
}
