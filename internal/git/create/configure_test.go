package create_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gittest"
)

func TestAWorktreeWhoseGitWouldActElsewhereIsRefusedUntilThatIsUnset(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`git config extensions.worktreeConfig true; git config --worktree core.worktree "$REPO"`)

	_, err := create.Restore(t.Context(), w, nil)
	assert.Contains(t, f.Problem(err, "worktree_redirected").Hint, "`git config --show-origin core.worktree`")

	f.Sh(w.Path, `git config --file "$(git config --show-origin core.worktree | cut -f1 | cut -d: -f2)" --unset core.worktree`)
	_, err = create.Restore(t.Context(), w, nil)
	require.NoError(t, err)
}

func TestADeletedWorktreeOfAMovedRepositoryComesBackOnceThatIsMovedBack(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo done >done.txt; git add .; git commit -qm done")
	f.Sh(f.Dir, "rm -rf "+w.Path+"; mv shop store")

	_, err := create.Restore(t.Context(), w, nil)
	assert.Contains(t, f.Problem(err, "repo_missing").Hint, "move it back")

	f.Sh(f.Dir, "mv store shop")
	_, err = create.Restore(t.Context(), w, nil)
	require.NoError(t, err)
	assert.Equal(t, "done", f.Sh(w.Path, "cat done.txt"))
}
