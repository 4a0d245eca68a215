package create_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gittest"
)

var creationSteps = []string{"update-ref", "worktree add", "read-tree", "ls-files -z --others --exclude-standard"}

func planned(f *gittest.Fixture) git.Worktree { return f.Plan("") }

func requireComplete(f *gittest.Fixture, w git.Worktree) {
	require.Equal(f, "## "+w.Branch+"\n!! .env", f.Sh(w.Path, "git status -sb --ignored"))
	require.Equal(f, w.ID, f.Sh(f.Repo, "ls -A .git/worktrees"))
	require.Equal(f, w.ID, f.Sh(w.Path, "ls -A .."))
}

func TestKilledCreationIsFinished(t *testing.T) {
	gittest.KillAround(t, "create", creationSteps, planned, func(f *gittest.Fixture, w git.Worktree) {
		f.Create(w, ".env")
		requireComplete(f, w)
	})
}

func TestKilledCreationIsRemovedWithoutForce(t *testing.T) {
	gittest.KillAround(t, "create", creationSteps, planned, func(f *gittest.Fixture, w git.Worktree) {
		assert.Equal(f, api.Removal{}, f.Remove(w, gittest.NoOptions))
		f.RequireNoTrace(w)
	})
}

func TestKilledRestoreIsFinished(t *testing.T) {
	gittest.KillAround(t, "restore", []string{"checkout-index"}, func(f *gittest.Fixture) git.Worktree {
		return f.Session(`rm -rf "$PWD"`)
	}, func(f *gittest.Fixture, w git.Worktree) {
		_, err := create.Restore(f.Context(), w, []string{".env"})
		require.NoError(f, err)
		requireComplete(f, w)
	})
}

func TestRegistrationCutShortByAPowerLossIsMadeAnew(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "echo KEY=dummy >.env")
	w := f.Plan("")
	// An empty commondir file makes every git command that lists worktrees fail.
	f.Sh(f.Repo, `mkdir -p .git/worktrees/s01 `+w.Path+`; touch `+w.Path+`/.git; cd .git/worktrees/s01
		echo 'made by Andon for session s01' >locked; echo `+w.Path+`/.git >gitdir; touch commondir`)

	f.Create(w, ".env")

	requireComplete(f, w)
}
