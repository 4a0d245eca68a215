package filesync

import (
	"crypto/sha1"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func FuzzAnIndexThatIsReadIsWrittenWithTheSameLines(f *testing.F) {
	dir := f.TempDir()
	for _, script := range []string{
		"git init -q; mkdir src; touch src/a src/ab seven77 later; git add src seven77",
		"git add -N later; git update-index --skip-worktree src/a",
		"git update-index --index-version 4; git write-tree",
	} {
		change := exec.Command("sh", "-ec", script)
		change.Dir = dir
		require.NoError(f, change.Run())
		data, err := os.ReadFile(filepath.Join(dir, ".git/index"))
		require.NoError(f, err)
		x, err := parseIndex(data, sha1.Size)
		require.NoError(f, err)
		require.Equal(f, []string{"0seven77", "0src/a", "0src/ab"}, x.table().names())
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		x, err := parseIndex(data, sha1.Size)
		if err != nil {
			return
		}
		again, err := parseIndex(x.bytes(), sha1.Size)
		require.NoError(t, err)
		assert.Equal(t, x, again)
	})
}
