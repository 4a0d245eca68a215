package recording

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

const ampleLimit = 1 << 20

var size = api.Size{Cols: 80, Rows: 24}

func newWriter(t *testing.T, dir string, limit int64) *Writer {
	t.Helper()
	w, err := NewWriter(dir, limit)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, w.Close()) })
	return w
}

func write(t *testing.T, w *Writer, outputs ...string) {
	t.Helper()
	for _, output := range outputs {
		require.NoError(t, w.Write([]byte(output), size))
	}
}

func open(t *testing.T, dir string) *Reader {
	t.Helper()
	r, err := Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

func raw(t *testing.T, r *Reader) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.WriteRaw(&out))
	return out.String()
}

// decodeCast returns a cast's header, and the texts of its events by kind.
func decodeCast(t *testing.T, r *Reader) (header castHeader, texts map[string][]string) {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.WriteAsciicast(&out))
	lines := json.NewDecoder(strings.NewReader(out.String()))
	texts = map[string][]string{}
	require.NoError(t, lines.Decode(&header))
	for last := 0.0; lines.More(); {
		var at float64
		var kind, text string
		require.NoError(t, lines.Decode(&[]any{&at, &kind, &text}))
		require.GreaterOrEqual(t, at, last)
		last = at
		texts[kind] = append(texts[kind], text)
	}
	return header, texts
}

func TestARecordingKeepsItsNewestOutputWithinItsLimit(t *testing.T) {
	const limit = 1 << 20
	dir := t.TempDir()
	var written strings.Builder
	for run := range 3 {
		w := newWriter(t, dir, limit)
		for i := range 100 {
			line := fmt.Sprintf("%d %7000d\r\n", run, i)
			write(t, w, line)
			written.WriteString(line)

			var onDisk int64
			r, err := Open(dir)
			require.NoError(t, err)
			for _, s := range r.segments {
				onDisk += s.length
			}
			require.NoError(t, r.Close())
			require.LessOrEqual(t, onDisk, int64(limit))
		}
		assert.Equal(t, run > 0, open(t, dir).Truncated)
	}
	all := written.String()

	kept := raw(t, open(t, dir))
	assert.True(t, strings.HasSuffix(all, kept))
	assert.Greater(t, len(kept), limit*3/4)
	header, texts := decodeCast(t, open(t, dir))
	assert.True(t, header.Truncated)
	assert.Equal(t, size.Cols, header.Width)
	assert.Equal(t, []string{"earlier output was dropped"}, texts["m"])
	assert.True(t, strings.HasPrefix(texts["o"][0], resetTerminal), "the cast starts by drawing the screen as it was at that point")
	assert.Equal(t, kept, strings.Join(texts["o"][1:], ""))
}

func TestAnOpenReaderKeepsSegmentsThatAreDroppedLater(t *testing.T) {
	dir := t.TempDir()
	w := newWriter(t, dir, 1<<10)
	write(t, w, strings.Repeat("a", 100), strings.Repeat("b", 100))
	r := open(t, dir)
	write(t, w, strings.Repeat("c", 500), strings.Repeat("d", 500))

	require.NotContains(t, raw(t, open(t, dir)), "b")
	assert.Equal(t, strings.Repeat("a", 100)+strings.Repeat("b", 100), raw(t, r))
}

func TestASegmentCutAtAnyByteCostsOnlyItsLastRecord(t *testing.T) {
	dir := t.TempDir()
	first := newWriter(t, dir, ampleLimit)
	write(t, first, "whole ")
	whole := first.current().bytes
	write(t, first, "cut ")
	write(t, newWriter(t, dir, ampleLimit), "next run")
	require.Equal(t, "whole cut next run", raw(t, open(t, dir)))

	for length := first.current().bytes - 1; length >= 0; length-- {
		require.NoError(t, os.Truncate(segmentPath(dir, 1), length))
		want := "next run"
		if length >= whole {
			want = "whole next run"
		}
		r := open(t, dir)
		assert.Equal(t, want, raw(t, r), "cut at %d", length)
		_, texts := decodeCast(t, r)
		assert.Equal(t, want, strings.Join(texts["o"], ""), "cut at %d", length)
	}
}

func TestACharacterSplitBetweenWritesIsWholeInTheCast(t *testing.T) {
	const text = "aé世🙂z"
	dir := t.TempDir()
	w := newWriter(t, dir, ampleLimit)
	for at := range len(text) {
		write(t, w, text[:at], text[at:])
	}
	for at := range len(text) {
		write(t, w, text[at:at+1])
	}
	write(t, w, "\xff.\xe4")

	want := strings.Repeat(text, len(text)+1)
	assert.Equal(t, want+"\xff.\xe4", raw(t, open(t, dir)))
	_, texts := decodeCast(t, open(t, dir))
	assert.Equal(t, want+"\ufffd.\ufffd", strings.Join(texts["o"], ""))
}

func TestACastAndATailHaveTheSizes(t *testing.T) {
	dir := t.TempDir()
	wide := api.Size{Cols: 300, Rows: 50}
	w := newWriter(t, dir, ampleLimit)
	write(t, w, "one ", "two ")
	require.NoError(t, w.Write([]byte("three"), wide))

	header, texts := decodeCast(t, open(t, dir))
	assert.Equal(t, 80, header.Width)
	assert.Equal(t, []string{"300x50"}, texts["r"])
	tail, err := open(t, dir).Tail(6)
	require.NoError(t, err)
	assert.Equal(t, api.Screen{Data: []byte("two three"), Size: wide}, tail)
}

func TestOutputThatCouldNotBeWrittenLeavesAMarker(t *testing.T) {
	dir := t.TempDir() + "/recording"
	w := newWriter(t, dir, ampleLimit)
	write(t, w, "before ")
	require.NoError(t, w.Close())
	require.NoError(t, os.Rename(dir, dir+".away"))
	require.Error(t, w.Write([]byte("lost"), size))
	require.NoError(t, os.Rename(dir+".away", dir))
	write(t, w, "after", ".")

	_, texts := decodeCast(t, open(t, dir))
	assert.Equal(t, map[string][]string{"o": {"before ", resetTerminal + "before lost", "after", "."}, "m": {"4 bytes could not be recorded"}}, texts)
}

func TestARecordingThatWasNeverWrittenIsAnEmptyCast(t *testing.T) {
	header, texts := decodeCast(t, open(t, t.TempDir()+"/none"))
	assert.Equal(t, castHeader{Version: 2, Width: api.DefaultCols, Height: api.DefaultRows}, header)
	assert.Empty(t, texts)
}
