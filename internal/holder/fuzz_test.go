package holder

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzEndMark(f *testing.F) {
	f.Add([]byte("a\x18\x1b]74\x18"), uint8(2))
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		mark := NewEndMark("folder")
		var passed []byte
		found := 0
		for piece := range slices.Chunk(slices.Concat(output, mark.text), int(size)+1) {
			kept, ended := mark.Strip(piece)
			passed = append(passed, kept...)
			if ended {
				found++
			}
		}
		assert.Equal(t, string(output), string(passed))
		assert.Equal(t, 1, found)
	})
}

func FuzzBracketedPaste(f *testing.F) {
	f.Add([]byte("\x1b[?1;2004h text \x1b[?20"), true, uint8(3))
	f.Fuzz(func(t *testing.T, before []byte, on bool, size uint8) {
		var mode bracketedPaste
		last := map[bool]string{true: "\x1b[?25;2004h", false: "\x1b[?2004;1l"}[on]
		for piece := range slices.Chunk(slices.Concat(before, []byte(last), bytes.ReplaceAll(before, []byte("\x1b"), nil)), int(size)+1) {
			mode.scan(piece)
		}
		assert.Equal(t, on, mode.enabled.Load())
	})
}

func FuzzParseRows(f *testing.F) {
	f.Add("\x1b[2;38;5;7mfaint\x1b[0m \x1b]8;;url\x1b\\link\n\x0eq\x0f\x1b[7m ")
	f.Fuzz(func(t *testing.T, captured string) {
		lines := strings.Split(captured, "\n")
		screen := parseRows(lines)
		for _, rows := range [][]string{screen.Rows, screen.Faint, screen.Inverse} {
			assert.Len(t, rows, len(lines))
			assert.False(t, strings.ContainsAny(strings.Join(rows, ""), "\x1b\x0e\x0f"))
		}
	})
}
