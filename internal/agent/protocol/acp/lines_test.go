package acp

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/agent"
)

func TestNeitherSideWaitsForALineThatCannotBeRead(t *testing.T) {
	const request, response = `{"id":7,"method":"_unreadable"}`, `{"id":7,"error":{"code":-32700,`
	d := &driver{desk: &agent.Controller{}}
	for line, want := range map[string]string{
		`{"jsonrpc":"2.0","id":7,"method":"x","params":{"cut`: request,
		`{"method":"x","id":7,"jsonrpc":"2.0","params":{"cut`: request,
		`{"id":7,"params":{"cut`:                              request,
		`{"id":7,"jsonrpc":"2.0","result":{"cut`:              response,
		`{"id":7,"error":"no object"}`:                        response,
		`{"method":"session/update","params":{"id":7,"cut`:    "",
		`{"method":"_vendor/progress","params":{}}`:           "",
		`{"method":"$/cancel_request","params":{}}`:           `{"method":"$/cancel_request"`,
	} {
		passed, _ := d.take(agent.Line{Text: []byte(line)})
		assert.True(t, strings.HasPrefix(string(passed), want) && (want == "") == (passed == nil), "%s gives %s", line, passed)
	}
}

func FuzzThePluginJoinsAnyConfigAndChangesNothingElse(f *testing.F) {
	f.Add(`{"plugin": ["theirs"], "permission": {"b": 1, "a": 2}}`, "file:///a b\"")
	f.Add(`{}`, "")
	f.Fuzz(func(t *testing.T, config, plugin string) {
		var want, got map[string]any
		joined, err := withPlugin(config, plugin)
		if err != nil || json.Unmarshal([]byte(config), &want) != nil || !utf8.ValidString(plugin) || strings.Count(config, "plugin") > 1 {
			return
		}
		theirs, _ := want["plugin"].([]any)
		want["plugin"] = append(theirs, plugin)
		require.NoError(t, json.Unmarshal([]byte(joined), &got))
		assert.Equal(t, want, got)
	})
}
