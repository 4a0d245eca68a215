package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASandboxThatWasKeptGoesOnceTheFileInItIsFixed(t *testing.T) {
	r, engine, worktree := newSandbox(t, "s1")
	require.ErrorContains(t, r.Destroy(t.Context(), "s1"), "fix or delete it there")

	require.NoError(t, os.WriteFile(filepath.Join(engine.work, "large"), []byte("smaller"), 0o600))

	require.NoError(t, r.Sync(t.Context(), "s1"))
	assert.True(t, engine.removed)
	assert.FileExists(t, filepath.Join(worktree, "large"))
}

func TestTheWorkOfAnUnreachableSandboxIsCopiedOutOnceItCanBeReached(t *testing.T) {
	r, engine, worktree := newSandbox(t, "s1")
	require.NoError(t, os.Remove(filepath.Join(engine.work, "large")))
	engine.down = errors.New("the engine is down")
	require.ErrorContains(t, r.Destroy(t.Context(), "s1"), "has been kept")

	engine.down = nil

	require.NoError(t, r.Sync(t.Context(), "s1"))
	assert.True(t, engine.removed)
	assert.FileExists(t, filepath.Join(worktree, "small"))
}
