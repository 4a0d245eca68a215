package console

import (
	"strings"
	"testing"
	"testing/iotest"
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
			message, err := ReadMessage(nil, iotest.OneByteReader(strings.NewReader(saved)))
			require.NoError(t, err)
			require.Equal(t, strings.TrimRight(text, "\n"), message)
			raw, err := ReadText(nil, strings.NewReader(saved))
			require.True(t, err != nil || raw == saved, "raw input is exact, or refused")
		}
	})
}
