package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWorktreeWhoseGitWouldActElsewhereIsRefusedUntilThatIsUnset(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`git config extensions.worktreeConfig true; git config --worktree core.worktree "$REPO"`)

	_, err := w.Restore(t.Context(), nil)
	assert.Contains(t, f.problem(err, "worktree_redirected").Hint, "`git config --show-origin core.worktree`")

	f.sh(w.Path, `git config --file "$(git config --show-origin core.worktree | cut -f1 | cut -d: -f2)" --unset core.worktree`)
	_, err = w.Restore(t.Context(), nil)
	require.NoError(t, err)
}

func TestADeletedWorktreeOfAMovedRepositoryComesBackOnceThatIsMovedBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo done >done.txt; git add .; git commit -qm done")
	f.sh(f.dir, "rm -rf "+w.Path+"; mv shop store")

	_, err := w.Restore(t.Context(), nil)
	assert.Contains(t, f.problem(err, "repo_missing").Hint, "move it back")

	f.sh(f.dir, "mv store shop")
	_, err = w.Restore(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, "done", f.sh(w.Path, "cat done.txt"))
}
