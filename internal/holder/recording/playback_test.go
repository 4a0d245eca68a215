package recording

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/holder/recording/screen"
)

func second(n int) time.Time { return time.Unix(1_800_000_000+int64(n), 0) }

// tick returns one second of output from a full-screen program that draws its heading once, and never clears the screen.
func tick(n int) string {
	if n == 0 {
		return "\x1b[?1049h\x1b[1mHeading\x1b[m"
	}
	return strings.Repeat(fmt.Sprintf("\x1b[%d;1Htick %d", 2+n%20, n), 100)
}

func sizeAt(n int) api.Size { return api.Size{Cols: 80 + n/700, Rows: 24} }

// recordTicks returns the recording's folder, and the screen after each second.
func recordTicks(t *testing.T, ticks int, limit int64) (dir string, screens []string) {
	t.Helper()
	dir = t.TempDir()
	w := newWriter(t, dir, limit)
	for n := range ticks {
		require.NoError(t, w.WriteAt(second(n), []byte(tick(n)), sizeAt(n)))
		screens = append(screens, string(w.screen.Draw(nil, ampleLimit)))
	}
	return dir, screens
}

// player stands in for a client. It shows frames up to a given time.
type player struct {
	screen  screen.Screen
	size    api.Size
	notices []string
}

func (p *player) show(frames []api.PlaybackFrame, until time.Time) string {
	for _, frame := range frames {
		if frame.Notice != "" {
			p.notices = append(p.notices, frame.Notice)
		}
		if frame.Time.After(until) {
			break
		}
		if frame.Reset {
			p.screen = screen.Screen{}
		}
		if frame.Size != nil {
			p.size = *frame.Size
		}
		p.screen.Resize(max(p.size.Cols, size.Cols), size.Rows)
		p.screen.Feed(frame.Data)
	}
	p.screen.Resize(max(p.size.Cols, size.Cols), size.Rows)
	return string(p.screen.Draw(nil, ampleLimit))
}

func fetchPiece(t *testing.T, dir string, query api.PlaybackQuery) api.Playback {
	t.Helper()
	piece, err := Play(dir, query)
	require.NoError(t, err)
	return piece
}

func playAll(t *testing.T, dir string) (frames []api.PlaybackFrame) {
	t.Helper()
	for piece := (api.Playback{More: true}); piece.More; {
		piece = fetchPiece(t, dir, api.PlaybackQuery{Cursor: piece.Cursor})
		frames = append(frames, piece.Frames...)
	}
	return frames
}

func TestASeekDrawsAnyMomentFromABoundedPiece(t *testing.T) {
	dir, screens := recordTicks(t, 2000, 16<<20)
	for n := 0; n < len(screens); n += 7 {
		at := second(n).Add(time.Millisecond)
		piece := fetchPiece(t, dir, api.PlaybackQuery{At: at})

		var p player
		require.Equal(t, screens[n], p.show(piece.Frames, at), "second %d", n)
		require.Equal(t, sizeAt(n), p.size)
		require.Empty(t, p.notices)
		length := 0
		for _, frame := range piece.Frames {
			length += len(frame.Data)
		}
		require.Less(t, length, 6*keyframeInterval)
	}
	assert.Contains(t, screens[1999], "Heading")
}

func TestPiecesFollowEachOtherWithEveryByteAtItsTime(t *testing.T) {
	dir, _ := recordTicks(t, 1000, 16<<20)
	n := 0
	for _, frame := range playAll(t, dir) {
		if len(frame.Data) > 0 {
			require.Equal(t, tick(n), string(frame.Data))
			require.True(t, second(n).Equal(frame.Time))
			n++
		}
	}
	assert.Equal(t, 1000, n)
}

func TestACursorAtTheEndContinuesWithLaterOutputAndLaterRuns(t *testing.T) {
	dir := t.TempDir()
	cursor := fetchPiece(t, dir, api.PlaybackQuery{}).Cursor
	var p player
	readMore := func() string {
		piece := fetchPiece(t, dir, api.PlaybackQuery{Cursor: cursor})
		cursor = piece.Cursor
		return p.show(piece.Frames, time.Now())
	}
	w := newWriter(t, dir, ampleLimit)
	write(t, w, "one")
	assert.Equal(t, "one", readMore())
	write(t, w, " two")
	assert.Equal(t, "one two", readMore())
	write(t, newWriter(t, dir, ampleLimit), "resumed")
	assert.Equal(t, "resumed", readMore())
	assert.Empty(t, p.notices)
}

func TestAMomentThatWasDroppedSaysSoAndTheRestStillDraws(t *testing.T) {
	dir, screens := recordTicks(t, 1000, 1<<20)
	for _, query := range []api.PlaybackQuery{{At: second(1)}, {Cursor: "1.25.0.false"}} {
		frames := fetchPiece(t, dir, query).Frames
		last := frames[len(frames)-1].Time

		var p player
		assert.Equal(t, screens[last.Unix()-second(0).Unix()], p.show(frames, last))
		assert.Equal(t, []string{noticeDropped}, p.notices)
	}
}

func TestDamageIsNamedAndCostsOnlyWhatItTouched(t *testing.T) {
	overwrite := func(offset int64) func(string) error {
		return func(dir string) error {
			file, err := os.OpenFile(segmentPath(dir, 1), os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			defer file.Close()
			_, err = file.WriteAt([]byte("garbage"), offset)
			return err
		}
	}
	for name, c := range map[string]struct {
		damage   func(dir string) error
		notice   string
		mostLost int
	}{
		"in the middle":        {overwrite(100_000), noticeDamaged, 2},
		"at the start":         {overwrite(0), noticeDamaged, 0},
		"a cut segment":        {func(dir string) error { return os.Truncate(segmentPath(dir, 1), 250_001) }, noticeCut, 20},
		"a missing segment":    {func(dir string) error { return os.Remove(segmentPath(dir, 2)) }, noticeDamaged, 200},
		"a segment of garbage": {func(dir string) error { return os.WriteFile(segmentPath(dir, 2), []byte("?"), 0o600) }, noticeCut, 200},
	} {
		t.Run(name, func(t *testing.T) {
			dir, screens := recordTicks(t, 600, 4<<20)
			require.NoError(t, c.damage(dir))

			var p player
			assert.Equal(t, screens[599], p.show(playAll(t, dir), second(599)))
			assert.Equal(t, []string{c.notice}, p.notices)
			assert.GreaterOrEqual(t, strings.Count(raw(t, open(t, dir)), "tick")/100, 599-c.mostLost)
			assert.Equal(t, screens[590], new(player).show(fetchPiece(t, dir, api.PlaybackQuery{At: second(590)}).Frames, second(590)))
			_, texts := decodeCast(t, open(t, dir))
			assert.Equal(t, []string{c.notice}, texts["m"])
		})
	}
}

func TestAnIncompleteLastRecordIsReportedOnlyIfItIsNotBeingWritten(t *testing.T) {
	dir, screens := recordTicks(t, 3, ampleLimit)
	path := segmentPath(dir, 1)
	require.NoError(t, os.Truncate(path, open(t, dir).segments[0].length-1))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))

	var p player
	assert.Equal(t, screens[1], p.show(playAll(t, dir), second(2)))
	assert.Equal(t, []string{noticeCut}, p.notices)

	r := open(t, dir)
	require.NoError(t, os.Truncate(path, r.segments[0].length+1))
	for rec := range r.records(&position{}) {
		assert.NotEqual(t, byte(kindMarker), rec.kind)
	}
}

func TestAMalformedCursorIsRefused(t *testing.T) {
	dir, _ := recordTicks(t, 3, ampleLimit)
	for _, cursor := range []string{"what", "1.-5.0.true", "1.9223372036854775807.0.true", "1.3.9223372036854775807.true"} {
		_, err := Play(dir, api.PlaybackQuery{Cursor: cursor})
		assert.True(t, api.HasCode(err, "bad_cursor"), cursor)
	}
}
