package checkpoint_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gittest"
)

const (
	mixedWork    = "echo one >one; git add one; git commit -qm one; echo staged >a.txt; git add a.txt; echo edit >a.txt; echo new >new; rm -r src; "
	deleteBranch = "git worktree prune; git branch -qD andon/fix-the-cart-s01"
)

func TestResumeRestoresTheLastCheckpointOfADeletedFolder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ before, after string }{
		"deleted":                {"", ""},
		"pruned":                 {"", "git worktree prune"},
		"with its branch":        {"", deleteBranch + "; " + collectGarbage},
		"detached, then pruned":  {"git checkout -q --detach; ", "git worktree prune"},
		"on a branch of its own": {"git checkout -qb other; ", "git worktree prune"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session(c.before + mixedWork)
			saved := f.Save(w)
			files := readFiles(f, w)

			f.DeleteAndResume(w, c.after)

			assert.Equal(t, files, readFiles(f, w))
			assert.Equal(t, saved.Head, f.Sh(w.Path, "git rev-parse HEAD"))
			f.Save(w)
			f.RefusedRemoval(w, gittest.NoOptions, "unsaved_work")
			assert.Empty(t, f.Remove(w, gittest.Force).KeptRefs)
		})
	}
}

func TestResumeUndoesNothingThatHappenedAfterTheLastCheckpoint(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo saved | tee a.txt >new")
	f.Save(w)
	f.Sh(w.Path, "echo committed >a.txt; git commit -qam later; echo staged >staged; git add staged")

	f.DeleteAndResume(w, "")

	assert.Equal(t, "committed\nsaved\nstaged", f.Sh(w.Path, "cat a.txt new staged"))
	kept := f.Remove(w, gittest.Force).KeptRefs
	require.Len(t, kept, 1)
	assert.Equal(t, "saved", f.Sh(f.Repo, "git show "+kept[0]+":a.txt"))
}

func TestResumeFollowsARewindAndAReset(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo one >one; git add one; git commit -qm one")
	first := f.Save(w)
	files := readFiles(f, w)
	f.Sh(w.Path, "echo two >two")
	f.Rewind(w, first)
	f.DeleteAndResume(w, "")
	assert.Equal(t, files, readFiles(f, w))

	f.Sh(w.Path, "git reset -q HEAD~")
	f.Save(w)
	f.DeleteAndResume(w, "")
	assert.Equal(t, files, readFiles(f, w))
}

func TestAResumeThatIsKilledStillRestoresTheCheckpoint(t *testing.T) {
	gittest.KillAround(t, "restore", []string{"checkout-index", "update-index"}, func(f *gittest.Fixture) git.Worktree {
		w := f.Session(mixedWork)
		f.Save(w)
		require.NoError(f, os.RemoveAll(w.Path))
		return w
	}, func(f *gittest.Fixture, w git.Worktree) {
		_, err := create.Restore(f.Context(), w, nil)
		require.NoError(f, err)
		assert.Equal(f, "edit\nnew", f.Sh(w.Path, "test ! -e src; cat a.txt new"))
	})
}

func TestRemovalKeepsCommitsThatOnlyACheckpointHas(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo precious >one; git add one; git commit -qm one")
	f.Save(w)
	f.Sh(f.Repo, "rm -r "+w.Path+"; "+deleteBranch)

	removal := f.Remove(w, gittest.NoOptions)

	require.Len(t, removal.KeptRefs, 1)
	assert.Equal(t, "precious", f.AfterExpiry(removal, "git show "+removal.KeptRefs[0]+":one"))
}

func TestRemovalKeepsACommitThatARewindUndidBeforeASquash(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	start := f.Save(w)
	f.Sh(w.Path, "echo precious >one; git add one; git commit -qm one")
	f.Rewind(w, start)
	f.Sh(w.Path, "echo other >two; git add -A")
	f.Land(w, api.Squash)

	removal := f.Remove(w, gittest.Force)

	require.Len(t, removal.KeptRefs, 1)
	assert.Equal(t, "precious", f.AfterExpiry(removal, "git show "+removal.KeptRefs[0]+":one"))
}

func TestACheckpointOfAHalfDeletedFolderLosesNothing(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	for _, resumed := range []bool{false, true} {
		w := f.Session("echo precious >one")
		f.Save(w)
		for _, step := range []string{"rm one", "rm -r src"} {
			f.Sh(w.Path, step)
			f.Save(w)
		}
		require.NoError(t, os.RemoveAll(w.Path))
		if resumed {
			f.DeleteAndResume(w, "")
		}

		f.Remove(w, gittest.Force)

		assert.Equal(t, "precious", f.Sh(f.Repo, "git grep -h precious $(git for-each-ref --format='%(refname)' refs/andon/kept/"+w.ID+")"))
	}
}
