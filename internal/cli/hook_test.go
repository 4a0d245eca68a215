package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALargeHookLosesItsLongestStringsButNothingThatAnApprovalIsJudgedBy(t *testing.T) {
	const limit = 100_000
	type hook struct {
		Event    string            `json:"hook_event_name"`
		Count    int64             `json:"count"`
		Input    map[string]string `json:"tool_input"`
		Response []string          `json:"tool_response"`
	}
	fit := func(event string, commandLength int) (sent, fitted hook, err error) {
		sent = hook{event, 1<<62 + 1, map[string]string{"command": strings.Repeat("c", commandLength)}, []string{"short", strings.Repeat("€", limit)}}
		payload, err := json.Marshal(sent)
		require.NoError(t, err)
		payload, err = shrinkHook(payload, limit)
		if err == nil {
			assert.LessOrEqual(t, len(payload), limit)
			require.NoError(t, json.Unmarshal(payload, &fitted))
		}
		return sent, fitted, err
	}

	sent, fitted, err := fit("PermissionRequest", 80_000)
	require.NoError(t, err)
	assert.Regexp(t, "^€+…$", fitted.Response[1])
	fitted.Response[1] = sent.Response[1]
	assert.Equal(t, sent, fitted)

	_, _, err = fit("PermissionRequest", limit)
	assert.ErrorContains(t, err, "larger than the limit")

	_, fitted, err = fit("PostToolUse", limit)
	require.NoError(t, err)
	assert.Equal(t, "PostToolUse", fitted.Event)
}

func FuzzAFittedHookKeepsWhatAnApprovalIsJudgedBy(f *testing.F) {
	f.Add("PreToolUse", "rm -rf x", "€", uint16(9000))
	f.Add("PostToolUse", "<\x00>", "\"", uint16(30000))
	f.Fuzz(func(t *testing.T, event, command, filler string, repeats uint16) {
		const limit = 20_000
		type hook struct {
			Event    string `json:"hook_event_name"`
			Input    string `json:"tool_input"`
			Response string `json:"tool_response"`
		}
		payload, err := json.Marshal(hook{event, command, strings.Repeat(filler[:min(len(filler), 4)], int(repeats))})
		require.NoError(t, err)
		fitted, err := shrinkHook(payload, limit)
		if err != nil {
			require.Greater(t, len(payload), limit)
			return
		}
		require.LessOrEqual(t, len(fitted), limit)
		var sent, got hook
		require.NoError(t, json.Unmarshal(payload, &sent))
		require.NoError(t, json.Unmarshal(fitted, &got))
		require.True(t, got.Input == sent.Input || strings.HasPrefix(event, "PostToolUse"))
		require.True(t, strings.HasPrefix(sent.Response, strings.TrimSuffix(got.Response, "…")))
	})
}
