package check

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestAChecksOutputIsQuotedWithoutItsStylesAndLinks(t *testing.T) {
	output := "\x1b[31mFAIL\x1b[0m\t\x1b]8;;file:///cart.go\x1b\\cart.go\x1b]8;;\a 世界\r\nkey sec\xffret\n"
	assert.Equal(t, "FAIL\tcart.go 世界\nkey [hidden]", quote(output, []string{"secret"}))
}

func FuzzAQuoteIsBoundedPlainTextWithoutTheSecret(f *testing.F) {
	for _, seed := range []string{"", "secret", "sec\x1b[1mret", "sec\xffret", "sec\x00ret", "\u009b1m", "\x1b]0;", strings.Repeat("世", maxQuotedOutput/2)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, output string) {
		text := quote(output, []string{"secret"})
		assert.NotContains(t, text, "secret")
		assert.True(t, utf8.ValidString(text))
		assert.LessOrEqual(t, len(text), len("…")+maxQuotedOutput)
		assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }))
	})
}
