package config_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAValueThatIsChangedAsItsHintSaysIsAccepted(t *testing.T) {
	const (
		docker  = "[runtimes.docker]\n"
		pods    = "[runtimes.kubernetes]\n"
		microVM = "[runtimes.microvm]\n"
	)
	// file has one %s, which takes the mistake or the fix.
	for _, c := range []struct{ file, mistake, hint, fix string }{
		{"%s = []", "alowed_hosts", `did you mean "allowed_hosts"`, "allowed_hosts"},
		{"%s", "[agents.x]\nnotify = 'true'", "move it to the top of the file", "notify = 'true'\n[agents.x]"},
		{"%s = 'true'", "notify.command", "takes a value, and has no keys of its own", "notify"},
		{"notify = %s", "1", "expected text in quotes", "'1'"},
		{"notify = %s", "“true”", "type it again as a plain space, quote or letter", `"true"`},
		{"notify = %s", "'true", "fix the TOML", "'true'"},
		{"notify = '%s'", "caf\xe9", "UTF-8", "café"},
		{"recording_limit_mib = %s", "0", "use a number from 1 to", "1"},
		{"stall_after_seconds = %s", "0", "use a number from 1 to", "1"},
		{"default_agent = %s", "'a b'", `write it like "claude"`, `"claude"`},
		{"allowed_hosts = ['%s']", "*", "write it like andon.example.com", "andon.example.com"},
		{"allowed_origins = ['%s']", "*", "or http://localhost:5173", "http://localhost:5173"},
		{"[agents.'%s']\ncommand = ['x']", "a b", "use letters, digits, dots, dashes and underscores", "a1.b-c_d"},
		{"[agents.x]\ncommand = ['x']\nprotocol = '%s'", "ssh", "use terminal, pi or acp", "acp"},
		{"[agents.x]\ncommand = %s", "['']", `write it like ["my-agent", "--flag"]`, `["my-agent", "--flag"]`},
		{"[agents.x]\nenv = { '%s' = '' }", "A=B", "use only letters, digits and underscores", "A_1"},
		{"[[repos]]\npath = '/a'\n%s\ncheck = 'true'", "[[repos]]\npath = '/a'", "merge them into one", ""},
		{"[[repos]]\npath = '%s'", "shop", "a path that starts with / or ~/, or a git URL", "~/shop"},
		{"[[repos]]\npath = '/a'\ncopy = ['%s']", "../.env", "such as .env", ".env"},
		{"[[repos]]\npath = '/a'\ncheck_limit_seconds = %s", "-1", "use a number from 1 to", "1"},
		{docker + "host = '%s'", "build", "or tcp://build.example.com:2376", "tcp://build.example.com:2376"},
		{docker + "network = '%s'", "a b", "use one that `docker network ls` shows", "bridge"},
		{docker + "memory_mib = %s", "1", "use a number from 64 to", "64"},
		{docker + "guest = '%s'", "andon", "give a path that starts with / or ~/", "~/andon"},
		{docker + "mounts = [{ source = '%s', target = '/cache' }]", "./cache", "or a volume's name", "cache"},
		{docker + "mounts = [{ source = 'cache', target = '%s' }]", "cache", "a target such as /cache", "/cache"},
		{docker + "mounts = [{ source = 'cache', target = '%s' }]", "/andon/cache", "choose a target outside it", "/cache"},
		{pods + "namespace = '%s'", "Shop", "use up to 63 lower-case letters, digits and dashes", "shop-1"},
		{pods + "tolerate = ['%s']", "", "name the key of each one", "gpu"},
		{pods + "mounts = [{ target = '/cache'%s }]", "", "give it one of claim, secret, config_map and host_path", ", config_map = 'cache'"},
		{microVM + "hypervisor = 'firecracker'\n%s", "accelerator = 'tcg'", "leave one of the two out", ""},
		{microVM + "hypervisor = '%s'", "xen", "use firecracker or qemu", "qemu"},
		{microVM + "taps = [%s]", "{}", exampleTap, exampleTap},
	} {
		_, err := load(t, fmt.Sprintf(c.file, c.mistake))
		assert.ErrorContains(t, err, c.hint)

		_, err = load(t, fmt.Sprintf(c.file, c.fix))
		assert.NoError(t, err, c.hint)
	}
}

const exampleTap = `{ device = "andon0", address = "172.16.0.2/30", gateway = "172.16.0.1", dns = "192.168.1.1" }`
