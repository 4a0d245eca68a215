package attach

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/andon/andon/api"
)

// filterBytewise filters one byte at a time, because output can be split anywhere.
func filterBytewise(output string) string {
	f := newFilter()
	var passed strings.Builder
	for i := range len(output) {
		passed.Write(f.apply([]byte{output[i]}))
	}
	return passed.String()
}

func TestDrawingSequencesReachTheTerminalUnchanged(t *testing.T) {
	for _, output := range []string{
		"plain\ttext é世界🙂\r\n\a\b",
		"\x1b[m\x1b[1;38;5;200m\x1b[4:3m\x1b[38:2::1:2:3m",
		"\x1b[H\x1b[;5H\x1b[2J\x1b[3;20r\x1b7\x1b8\x1bM\x1b[5 q\x1b[4h",
		"\x1b[?1049h\x1b[?25l\x1b[?1006h\x1b=\x1b(0qq\x1b(B",
		"\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\",
	} {
		assert.Equal(t, output, filterBytewise(output))
	}
}

func TestQueriesNeverReachTheTerminal(t *testing.T) {
	for _, output := range []string{
		"\x1b[c", "\x1b[>c", "\x1b[6n", "\x1b[?6n", "\x1b[>q", "\x1b[18t", "\x1b[?2026$p", "\x1b[?u", "\x1bZ", "\x05",
		"\x1b]11;?\a", "\x1b]52;c;?\x1b\\", "\x1bP$qm\x1b\\", "\x1bP+q544e\x1b\\", "\x1b_Gi=1,a=q;\x1b\\",
		"\x1b[?2048h", "\x1b[>1u", "\x1b[>4;2m", "\x1b[?2004l", "\x1bktitle\x1b\\", "\x1b]0;títle\a", "\u009b",
	} {
		assert.Equal(t, "ab", filterBytewise("a"+output+"b"), "%q", output)
	}
}

func typeIn(reads ...string) (inputs []api.Input, detached bool) {
	k := keyboard{emit: func(mode api.InputMode, keys []byte) {
		inputs = append(inputs, api.Input{Mode: mode, Keys: string(keys)})
	}}
	for _, read := range reads {
		if k.feed([]byte(read)) {
			return inputs, true
		}
	}
	return inputs, false
}

func joined(inputs []api.Input, mode api.InputMode) string {
	var text strings.Builder
	for _, input := range inputs {
		if input.Mode == mode {
			text.WriteString(input.Keys)
		}
	}
	return text.String()
}

func TestOnlyTheChordDetaches(t *testing.T) {
	inputs, detached := typeIn("a\x1d", "\x1dd", "\x1dx", "\x1b", pasteStart+"\x1dd"+api.PasteEnd)
	assert.False(t, detached)
	assert.Equal(t, "a\x1dd\x1dx\x1b", joined(inputs, api.InputLiteral))
	assert.Equal(t, "\x1dd", joined(inputs, api.InputPaste))

	inputs, detached = typeIn("b\x1d", "dc")
	assert.True(t, detached)
	assert.Equal(t, "b", joined(inputs, api.InputLiteral))
}

func TestKeysAndPastesSurviveAnyCutBetweenReads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a[2~\ré世🙂")))
		keys, paste := text.Draw(t, "keys"), text.Draw(t, "paste")
		reads := []string{}
		for _, part := range []string{keys, pasteStart[3:] + paste + api.PasteEnd + keys} {
			cut := rapid.IntRange(0, len(part)).Draw(t, "cut")
			reads = append(reads, part[:cut], part[cut:])
		}
		reads[1] += pasteStart[:3]

		inputs, _ := typeIn(reads...)

		assert.Equal(t, keys+keys, joined(inputs, api.InputLiteral))
		assert.Equal(t, paste, joined(inputs, api.InputPaste))
		for _, input := range inputs {
			assert.True(t, utf8.ValidString(input.Keys))
		}
	})
}

func TestAHugePasteGoesInPartsThatTheCoreAccepts(t *testing.T) {
	paste := strings.Repeat("世", api.MaxText)

	inputs, _ := typeIn(pasteStart, paste, api.PasteEnd)

	assert.Equal(t, paste, joined(inputs, api.InputPaste))
	for _, input := range inputs {
		require.NoError(t, input.Validate())
		assert.True(t, utf8.ValidString(input.Keys))
	}
}
