package recording

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// FuzzPlay puts arbitrary bytes, and a valid record of any kind, between two keyframes.
func FuzzPlay(f *testing.F) {
	f.Add([]byte("damage"), byte(kindOutput), []byte("\xe4\xb8"), "1.0.0.true")
	f.Add([]byte{}, byte(kindRestart), []byte{0}, "")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, damage []byte, kind byte, data []byte, cursor string) {
		keyframe := record{kindKeyframe, second(0), encodeSize(api.Size{Cols: 80, Rows: 24})}
		whole := record{kind, second(0), data}.appendTo(append(keyframe.appendTo(nil, 0), damage...), 0)
		require.NoError(t, os.WriteFile(segmentPath(dir, 1), keyframe.appendTo(whole, 0), 0o600))

		piece, err := Play(dir, api.PlaybackQuery{At: second(1)})
		require.NoError(t, err)
		require.True(t, piece.Frames[0].Reset)
		if _, err := Play(dir, api.PlaybackQuery{Cursor: cursor}); err != nil {
			require.ErrorIs(t, err, errBadCursor)
		}
		r, err := Open(dir)
		require.NoError(t, err)
		defer r.Close()
		require.NoError(t, r.WriteAsciicast(io.Discard))
	})
}
