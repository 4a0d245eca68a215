package secret

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSecretsAreFoundInEachKindOfCopiedFile(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		".env": "\ufeffFIRST=first-value\r\nexport B = 'single # quoted'\nC=\"two lines\\nescaped line\"\nD=bare value # why\n" +
			"E=\"real break\nsecond half\"\nURL=redis://:p%40ssword@host\nPORT=80\n",
		"app/.env.local":    "DEEP=deep-value",
		"config/db.json":    `{"name": "ordinary", "db": {"password": "from-json"}}`,
		"certs/server.key":  "-----BEGIN KEY-----\nMadeUpMadeUpMadeUp+/==\n-----END KEY-----\n",
		"certs/notes.txt":   "token: not-read",
		"not-copied/db.env": "A=not-copied",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}

	found := InCopies([]string{dir}, []string{"**/.env*", "config/*.json", "certs"})

	assert.Subset(t, found, []string{
		"first-value", "single # quoted", "two lines", "escaped line", "bare value", "real break", "second half",
		"p@ssword", "deep-value", "from-json", "MadeUpMadeUpMadeUp+/==",
	})
	for _, harmless := range []string{"80", "ordinary", "not-read", "not-copied"} {
		assert.NotContains(t, found, harmless)
	}
}

func FuzzAQuotedValueIsFoundWhateverFollowsIt(f *testing.F) {
	f.Add("made-up # value", "B=\"unclosed\n")
	f.Fuzz(func(t *testing.T, value, rest string) {
		if strings.ContainsAny(value, "'\n") || len(strings.TrimSpace(value)) < MinLength {
			t.Skip()
		}
		found := set{}
		found.addEnvFile("A='" + value + "'\n" + rest)
		assert.Contains(t, found, strings.TrimSpace(value))
	})
}
