package markdown

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/cli/render"
)

func FuzzPrintedTextCannotControlATerminalOrLeaveItsFence(f *testing.F) {
	for _, seed := range []string{"plain", "\x1b]0;x\a\u202e\u009b\x9b", "```\n````go\r\n", "<b>_[a](b)\\"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		safe := render.Escape(text)
		require.True(t, utf8.ValidString(safe))
		require.False(t, strings.ContainsFunc(safe, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }))
		require.Equal(t, safe, render.Escape(safe))

		fence, _, _ := strings.Cut(fencedBlock("", text), "\n")
		require.NotContains(t, text, fence)
	})
}
