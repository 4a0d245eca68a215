package terminal

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

type asciicast struct {
	Version, Width, Height int
	Truncated              bool
	texts                  map[string]string // for each kind of event, all of its data joined together
}

// readCast fetches a recording, and requires that it is valid asciicast v2:
// a header, and then lines of [time, kind, data] in which the time never decreases.
func readCast(t *testing.T, a *harness.Andon, s *harness.Session) asciicast {
	t.Helper()
	recording := harness.Must(a.Client.Recording(a.Context(), s.ID, api.Asciicast))(t)
	defer recording.Close()
	header, events, _ := strings.Cut(string(harness.Must(io.ReadAll(recording))(t)), "\n")
	cast := harness.Decode[asciicast](t, header)
	require.Equal(t, 2, cast.Version)
	require.Equal(t, recording.Truncated, cast.Truncated)

	data := map[string][]string{}
	last := 0.0
	for line := range strings.Lines(events) {
		var time float64
		var kind, text string
		fields := []any{&time, &kind, &text}
		require.NoError(t, json.Unmarshal([]byte(line), &fields))
		require.Len(t, fields, 3)
		require.GreaterOrEqual(t, time, last)
		last = time
		data[kind] = append(data[kind], text)
	}
	cast.texts = map[string]string{}
	for kind, texts := range data {
		cast.texts[kind] = strings.Join(texts, "")
	}
	return cast
}

func TestARecordingHasEveryByteAndEachSize(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet("-wait", "-lines", "20000", "-wide", "-exit", "0")
	require.NoError(t, a.Client.Resize(a.Context(), s.ID, api.Size{Cols: 70, Rows: 20}))
	s.Type("go")
	s.AwaitStatus(api.Ended)

	cast := readCast(t, a, s)
	want := "ready\r\n" + harness.NumberedLines("line %d é世界🙂", 1, 20000) + "done\r\n"

	assert.Equal(t, want, s.Output())
	assert.Equal(t, map[string]string{"o": want, "r": "70x20"}, cast.texts)
	assert.Equal(t, []int{api.DefaultCols, api.DefaultRows}, []int{cast.Width, cast.Height})
	assert.False(t, cast.Truncated)
}

func TestARecordingKeepsBytesThatAreNotTextAndGoesOnAfterAResume(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script(`printf 'a\377\000\030b'`))
	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
	s.AwaitStatus(api.Ended)

	assert.Equal(t, strings.Repeat("a\xff\x00\x18b", 2), s.Output())
	assert.Equal(t, strings.Repeat("a\ufffd\x00\x18b", 2), readCast(t, a, s).texts["o"])
}

func TestAFullRecordingDropsItsStartAndSaysSo(t *testing.T) {
	a := harness.Start(t, harness.WithConfig("recording_limit_mib = 1"))
	s := harness.RunSession(t, a, harness.Script(`seq -f 'line %.0f' 200000`))

	output := s.Output()
	cast := readCast(t, a, s)

	assert.InDelta(t, 3<<18, len(output), 1<<18, "most of the limit, and no more")
	assert.True(t, strings.HasSuffix(harness.NumberedLines("line %d", 1, 200000), output), "what is kept is the end, whole")
	assert.True(t, cast.Truncated)
	assert.Contains(t, cast.texts["m"], "dropped")
}
