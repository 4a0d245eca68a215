package snapshot_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/git/gittest"
	"github.com/andon/andon/internal/git/internal/snapshot"
)

func TestAVersionThatAFileHadOnlyDuringOneReadDoesNotStayInTheTree(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	v, err := snapshot.New(f.Repo, filepath.Join(f.Repo, ".git"), filepath.Join(f.Dir, "view"))
	require.NoError(t, err)
	read := func(before, afterStatus string) {
		f.Sh(f.Repo, before)
		st, err := v.Status(f.Context())
		require.NoError(t, err)
		f.Sh(f.Repo, afterStatus)
		require.NoError(t, v.WriteTree(f.Context(), st))
	}

	read("echo edited >a.txt", "")
	read("git checkout a.txt", "echo briefly >a.txt")
	read("git checkout a.txt", "")

	assert.Equal(t, f.Sh(f.Repo, "git rev-parse HEAD^{tree}"), v.Tree)
}
