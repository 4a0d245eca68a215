package config_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/andon/andon/internal/config"
)

func FuzzAConfigReadsTheSameHoweverItWasSaved(f *testing.F) {
	f.Add(sample)
	f.Add("[runtimes.microvm]\nhypervisor = 'QEMU'\ncpus = 1.5\ntaps = [{ device = 'a', address = '10.0.0.2/30', gateway = '10.0.0.1', dns = '10.0.0.1' }]")
	f.Add("[Runtimes.Kubernetes]\nnode_selector = { Pool = 'a' }\n[[runtimes.docker.mounts]]\nsource = '~/x'\ntarget = '/x/'")
	f.Add("allowed_origins = ['http://[::1]:80/']\nagents.'E'.env.\"\\u0041\" = '''\n'''\nrepos = [{ path = 'git@example.com:a.git' }]")
	f.Add("notify = “x”")
	f.Fuzz(func(t *testing.T, text string) {
		want, wantErr := config.Parse("config.toml", []byte(text), engines...)
		if wantErr != nil {
			require.Regexp(t, `(?s)^config\.toml:.*\n.`, wantErr.Error(), "an error names the file, and the next step")
		} else {
			again, err := config.Parse("config.toml", []byte(written(t, want)), engines...)
			require.NoError(t, err)
			require.Equal(t, written(t, want), written(t, again), "every value is already normalized")
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for _, saved := range []string{"\ufeff" + text, utf16, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
			got, err := config.Parse("config.toml", []byte(saved), engines...)
			require.Equal(t, wantErr, err)
			require.Equal(t, want, got)
		}
	})
}

func written(t *testing.T, c config.Config) string {
	t.Helper()
	text, err := toml.Marshal(c)
	require.NoError(t, err)
	// An empty command is how an unset one is encoded, but a file may not contain one.
	return strings.ReplaceAll(string(text), "\ncommand = []\n", "\n")
}
