package agent

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzLinesAreTheSameHoweverTheyArrive(f *testing.F) {
	f.Add("a\r\n\n\u2028b\nno end", uint16(0))
	f.Add("\nb\n", uint16(32<<10))
	f.Fuzz(func(t *testing.T, text string, padding uint16) {
		text = strings.Repeat("x", int(padding)) + text
		want := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" })
		for _, output := range []io.Reader{strings.NewReader(text), iotest.DataErrReader(iotest.HalfReader(strings.NewReader(text)))} {
			got := []string{}
			for line := range Lines(output) {
				got = append(got, string(line.Text))
			}
			assert.Equal(t, want, got)
		}
	})
}

func FuzzFieldsSalvagedFromATruncatedObjectAreUnchanged(f *testing.F) {
	f.Add(`x","id":"y`, 1234, uint(23))
	f.Add("", -1, uint(1000))
	f.Fuzz(func(t *testing.T, text string, id int, cut uint) {
		line, err := json.Marshal(map[string]any{"a": text, "id": id, "z": map[string]string{"id": text}})
		require.NoError(t, err)
		var whole map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(line, &whole))

		assert.Equal(t, whole, Salvage(line))
		assert.Equal(t, whole["id"], Salvage(line[:len(line)-2])["id"])
		for key, value := range Salvage(line[:min(cut, uint(len(line)))]) {
			assert.Contains(t, whole, key)
			if value != nil {
				assert.Equal(t, whole[key], value)
			}
		}
		for _, value := range Salvage([]byte(text)) {
			assert.True(t, value == nil || json.Valid(value))
		}
	})
}

func FuzzNoPartOfASecretIsLeftWhateverItOverlaps(f *testing.F) {
	f.Add("abcd", "cdef", uint8(2))
	f.Add("aaa", "hidden", uint8(0))
	f.Fuzz(func(t *testing.T, one, other string, overlap uint8) {
		one = "<" + hex.EncodeToString([]byte(one)) + ">"
		other = hex.EncodeToString([]byte(other)) + ">"
		both := one + other
		other = both[len(one)-min(int(overlap), len(one)):]
		shown := HideSecrets("before "+both+" after", []string{" " + one + "\r\n\n", other})
		assert.Equal(t, "before  after", strings.ReplaceAll(shown, "[hidden]", ""))
	})
}

func FuzzAShortenedTextIsBoundedAndStaysUTF8(f *testing.F) {
	f.Add(strings.Repeat("項", 100)+"\nmore", uint8(11))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		text = strings.ToValidUTF8(text, "")
		short := shorten(text, int(limit))
		title := firstLine(text)
		assert.True(t, utf8.ValidString(short) && utf8.ValidString(title))
		assert.LessOrEqual(t, len(short), int(limit)+len(cutNote(len(text))))
		assert.LessOrEqual(t, len(title), 200+len("…"))
		assert.NotContains(t, title, "\n")
	})
}

func FuzzEveryFileOfAPatchIsFoundAndNoneOfItsText(f *testing.F) {
	f.Add("../a: b", "*** Add File: text\n")
	f.Fuzz(func(t *testing.T, path, text string) {
		path = "/" + strings.ReplaceAll(path, "\n", "") + "."
		patch := "*** Begin Patch\n*** Add File: \ufeff" + path + " \r\n+" + strings.ReplaceAll(text, "\n", "\n+") +
			"\n *** Update File:b\n*** Move to: " + path + "\n*** Delete File: c\n*** End Patch"
		assert.Equal(t, []string{path, "b", path, "c"}, PatchPaths(patch))
	})
}

func FuzzTheShellReadsAWordBack(f *testing.F) {
	f.Add(`it's "$HOME" \ *` + "\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text[:min(len(text), 1000)], "\x00", "")
		out, err := exec.Command("sh", "-c", "printf %s "+ShellQuote(text)).Output()
		require.NoError(t, err)
		assert.Equal(t, text, string(out))
	})
}

func TestAnArgumentIsReadByItsExactKey(t *testing.T) {
	var command, path string
	ReadArguments([]byte(`{"command": "runs", "Command": "shown", "path": 1}`), map[string]any{"command": &command, "path": &path})
	assert.Equal(t, "runs", command)
	assert.Empty(t, path)
}
