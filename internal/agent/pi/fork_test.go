package pi

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func homeWith(t *testing.T, history string) string {
	t.Helper()
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, historyDir), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, historyDir, "andon.jsonl"), []byte(history), 0o600))
	return home
}

func TestAHistoryIsCopiedUpToItsMarkHoweverLongItsLines(t *testing.T) {
	wanted := `{"id":"long","text":"` + strings.Repeat("mark ", 50_000) + "\"}\n" + `{"id":"mark"}` + "\n"
	origin := homeWith(t, wanted+`{"id":"later"}`+"\n"+`{"id":"cut"}`)
	fork := t.TempDir()

	require.ErrorIs(t, historyFiles{}.Copy(origin, fork, "cut"), errNoHistoryMark)
	assert.False(t, historyFiles{}.HasUnusedCopy(fork))
	require.NoError(t, historyFiles{}.Copy(origin, fork, "mark"))
	assert.True(t, historyFiles{}.HasUnusedCopy(fork))
	copied, err := os.ReadFile(filepath.Join(fork, copiedHistoryFile))
	require.NoError(t, err)
	assert.Equal(t, wanted, string(copied))
}

func TestNoHistoryIsCopiedThroughASymlink(t *testing.T) {
	other := homeWith(t, `{"id":"mark"}`+"\n")
	origin := t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(other, historyDir), filepath.Join(origin, historyDir)))
	require.NoError(t, os.Symlink(filepath.Join(other, historyDir, "andon.jsonl"), filepath.Join(origin, copiedHistoryFile)))

	assert.ErrorIs(t, historyFiles{}.Copy(origin, t.TempDir(), "mark"), errNoHistoryMark)
}

func FuzzAHistoryIsCopiedUpToItsMarkAndNoFurther(f *testing.F) {
	f.Add(`{"id":"other","parentId":"mark"}`+"\n"+`{"id":"mark"`, uint32(0))
	f.Add(`{"id":"mark"}`, uint32(64<<10))
	f.Fuzz(func(t *testing.T, text string, padding uint32) {
		// Each line of the text is the end of a longer one, so it is not an entry.
		start := "x" + strings.Repeat(" ", int(padding%(200<<10)))
		wanted := start[:max(1, len(start)-1)] + strings.ReplaceAll(text, "\n", "\nx") + "\n" + `{"id":"mark"}` + "\n"
		origin := homeWith(t, wanted+text)
		fork := t.TempDir()
		require.NoError(t, historyFiles{}.Copy(origin, fork, "mark"))
		copied, err := os.ReadFile(filepath.Join(fork, copiedHistoryFile))
		require.NoError(t, err)
		assert.Equal(t, wanted, string(copied))
	})
}
