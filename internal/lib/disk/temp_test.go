package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASweepRemovesOnlyTheTemporaryFoldersThatNobodyUses(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	inUse, remove, err := TempDir()
	require.NoError(t, err)
	abandoned, foreign := filepath.Join(os.TempDir(), tempPrefix+"1"), filepath.Join(os.TempDir(), "andon-other")
	require.NoError(t, os.MkdirAll(filepath.Join(abandoned, "objects"), 0o700))
	require.NoError(t, os.Mkdir(foreign, 0o700))

	SweepTempDirs()

	assert.DirExists(t, inUse)
	assert.DirExists(t, foreign)
	assert.NoDirExists(t, abandoned)
	remove()
	assert.NoDirExists(t, inUse)
}
