package shellenv

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"
)

// miseRecord encodes a value as mise 2026.4.3 does.
func miseRecord(t *testing.T, fields map[string]any) string {
	t.Helper()
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	require.NoError(t, msgpack.NewEncoder(writer).Encode(fields))
	require.NoError(t, writer.Close())
	return base64.RawStdEncoding.EncodeToString(packed.Bytes())
}

func TestWhatMiseSetForOneProjectReachesNoOther(t *testing.T) {
	home := t.TempDir()
	shop, global := home+"/shop", home+"/.config/mise/config.toml"
	write(t, global, "[env]\nMODEL_KEY = 'key'")
	write(t, shop+"/mise.toml", "[env]\nEDITOR = 'nano'\n_.source = 'database.sh'")
	env := Env{
		"HOME": home, "PWD": shop, "PATH": "/opt/tool:/bin", "MODEL_KEY": "key", "EDITOR": "nano", "DATABASE_URL": "shop",
		"__MISE_SESSION": miseRecord(t, map[string]any{"dir": shop, "loaded_configs": []string{shop + "/mise.toml", global}, "loaded_tools": []string{}}),
		"__MISE_DIFF": miseRecord(t, map[string]any{
			"old": Env{"EDITOR": "ed"}, "new": Env{"MODEL_KEY": "key", "EDITOR": "nano", "DATABASE_URL": "shop"}, "path": []string{"/opt/tool"},
		}),
	}

	assert.Equal(t, Env{"HOME": home, "PWD": shop, "PATH": "/bin:/opt/tool", "MODEL_KEY": "key", "EDITOR": "ed"}, env.For(Project{Checkouts: []string{home + "/blog"}}))
	assert.Equal(t, env, env.For(Project{Checkouts: []string{shop}}))
}
