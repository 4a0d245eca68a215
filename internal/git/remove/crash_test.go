package remove_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gittest"
)

func TestKilledRemovalIsFinishedAndLosesNothing(t *testing.T) {
	gittest.KillAround(t, "remove", []string{"write-tree", "update-ref", "worktree remove", "branch"}, func(f *gittest.Fixture) git.Worktree {
		return f.Session("echo staged >a.txt; git add a.txt; echo edit >a.txt; echo log >run.log; git init -q nested; echo deep >nested/file")
	}, func(f *gittest.Fixture, w git.Worktree) {
		removal := f.Remove(w, gittest.Force)

		f.RequireNoTrace(w)
		assert.Equal(f, "edit\nstaged", f.Sh(f.Repo, "git show "+removal.TrashRef+":a.txt "+removal.TrashRef+"^2:a.txt"))
		assert.Equal(f, "log\ndeep", f.Sh(removal.TrashDir, "cat ignored/files/run.log kept/files/nested/file"))
	})
}
