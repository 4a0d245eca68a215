package cli

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	encoding "golang.org/x/text/encoding/unicode"
)

func FuzzAMessageReadsTheSameHoweverItWasSaved(f *testing.F) {
	for _, seed := range []string{"", "a", "one\n\ntwo\n", "é世🙂\t \n\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		utf16, err := encoding.UTF16(encoding.LittleEndian, encoding.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for _, saved := range []string{text, "\ufeff" + text, utf16, strings.ReplaceAll(text, "\n", "\r\n")} {
			message, err := readMessage(nil, iotest.OneByteReader(strings.NewReader(saved)))
			require.NoError(t, err)
			require.Equal(t, strings.TrimRight(text, "\n"), message)
			raw, err := readText(nil, strings.NewReader(saved))
			require.True(t, err != nil || raw == saved, "raw input is exact, or refused")
		}
	})
}

func FuzzPrintedTextCannotDriveATerminalOrLeaveItsFence(f *testing.F) {
	for _, seed := range []string{"plain", "\x1b]0;x\a\u202e\u009b\x9b", "```\n````go\r\n", "<b>_[a](b)\\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		safe := harmless(text)
		require.True(t, utf8.ValidString(safe))
		require.False(t, strings.ContainsFunc(safe, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }))
		require.Equal(t, safe, harmless(safe))

		fence, _, _ := strings.Cut(fenced("", text), "\n")
		require.NotContains(t, text, fence)
	})
}

func FuzzAnAgeIsNeverNegativeOrShorterThanItsDays(f *testing.F) {
	for _, seed := range []string{"90d", "12h", "0s", "32767d", "106752d", "-1d", "-1h", "1d2h", "2562047h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		age, ok := parseAge(text)
		if !ok {
			return
		}
		require.GreaterOrEqual(t, age, time.Duration(0))
		require.Positive(t, age+time.Second, "it is rounded up")
		if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil {
			require.EqualValues(t, days, age/(24*time.Hour))
		}
	})
}

func FuzzOnlyABareBeadFlagIsRewritten(f *testing.F) {
	for _, seed := range []string{"new --bead", "new --bead --agent pi", "new --bead x", "new -- x --bead", "send --bead new"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		given := strings.Split(line, " ")
		got := allowBareBead(slices.Clone(given))
		require.Len(t, got, len(given))
		for i := range given {
			if got[i] != given[i] {
				require.Equal(t, []string{"--bead", "--bead="}, []string{given[i], got[i]})
				require.NotContains(t, given[:i], "--")
				require.True(t, i+1 == len(given) || strings.HasPrefix(given[i+1], "-"))
			}
		}
	})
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
		fitted, err := fitHook(payload, limit)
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
