package opencode

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzThePluginJoinsAnyConfigAndChangesNothingElse(f *testing.F) {
	f.Add(`{"plugin": ["existing"], "permission": {"b": 1, "a": 2}}`, "file:///a b\"")
	f.Add(`{}`, "")
	f.Fuzz(func(t *testing.T, config, plugin string) {
		var want, got map[string]any
		joined, err := withPlugin(config, plugin)
		if err != nil || json.Unmarshal([]byte(config), &want) != nil || !utf8.ValidString(plugin) || strings.Count(config, "plugin") > 1 {
			return
		}
		existing, _ := want["plugin"].([]any)
		want["plugin"] = append(existing, plugin)
		require.NoError(t, json.Unmarshal([]byte(joined), &got))
		assert.Equal(t, want, got)
	})
}
