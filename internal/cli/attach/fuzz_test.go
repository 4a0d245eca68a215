package attach

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

// allowedSequence matches every sequence that the filter may let through.
var allowedSequence = regexp.MustCompile(`\x1b(?:\[\??[\d;:]*(?:[@A-MPSTXZ\x60abd-hlmrsu]| q)|[78=>DEHM]|[()].|\]\d*8(?:;[^\x1b]*|[^\x1b]*)\x1b\\)`)

func FuzzFilter(f *testing.F) {
	f.Add([]byte("a\x1b[6n\x1b]52;c;eA==\a\x1b[?1049;2004h\x1bktitle\x1b\\é\x9b5n\x1b]8;;url\x1b\\\x1bc"), uint8(1))
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		whole := string(newFilter().apply(output))
		assert.NotRegexp(t, `[\x1b\x05\x{80}-\x{9f}]`, allowedSequence.ReplaceAllString(whole, ""))

		var pieced []byte
		filter := newFilter()
		for piece := range slices.Chunk(output, int(size)+1) {
			pieced = append(pieced, filter.apply(piece)...)
		}
		assert.Equal(t, whole, string(pieced))
	})
}

func FuzzKeyboard(f *testing.F) {
	f.Add("é\x1b[A\x1b", "pasted \x1dd\x1b[200~", uint8(1))
	f.Fuzz(func(t *testing.T, keys, paste string, size uint8) {
		if !utf8.ValidString(keys+" "+paste) || strings.Contains(keys, escapeKey) || strings.Contains(keys, pasteStart) || strings.Contains(paste, api.PasteEnd) {
			t.Skip("those mean something")
		}
		sent := map[api.InputMode]string{}
		k := keyboard{emit: func(mode api.InputMode, text []byte) {
			assert.True(t, utf8.Valid(text), "JSON would change half a character")
			sent[mode] += string(text)
		}}
		feed := func(text string) {
			for piece := range slices.Chunk([]byte(text), int(size)+1) {
				assert.False(t, k.feed(piece))
			}
		}
		feed(keys)
		k.feed([]byte(pasteStart)) // Cut after its first two bytes, it would be a key.
		feed(paste + api.PasteEnd)
		assert.Equal(t, keys, sent[api.InputLiteral])
		assert.Equal(t, paste, sent[api.InputPaste])
	})
}
