package checkpoint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gittest"
)

func TestWhatWasIgnoredStaysOutOfTheWorkAfterARewind(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	other := f.Session("")
	w := f.Session("echo one >one; echo draft >settings; mkdir out; echo work >out/work")
	first := f.Save(w)
	f.Sh(w.Path, `printf 'local*\nsettings\ndeps/\nout/\n' >>.gitignore; echo private | tee local.conf 'local[1] ' settings >out/built
		mkdir deps; echo installed >deps/a; echo private >src/key; echo key >src/.gitignore`)
	laterFiles := readFiles(f, w)
	want := []string{"added one", "added out/work"}

	undo, _ := f.Rewind(w, first)
	assert.Equal(t, want, f.Changed(w))
	assert.Equal(t, "private\nprivate\ninstalled", f.Sh(w.Path, "cat local.conf src/key deps/a"), "the files stay where they are")
	later := f.Save(w)
	assert.Equal(t, want, f.Between(w, api.Saved{}, later))
	fork, err := create.PlanFork(t.Context(), w, later.Commit, f.Request(""))
	require.NoError(t, err)
	f.Create(fork)
	assert.Equal(t, want, f.Changed(fork))
	for _, dir := range []string{other.Path, f.Repo} {
		assert.Equal(t, "?? local.conf", f.Sh(dir, "echo mine >local.conf; git status -s"), "other checkouts don't ignore it")
	}

	f.Rewind(w, undo)
	assert.Equal(t, laterFiles, readFiles(f, w))
	f.Rewind(w, first)
	f.Sh(w.Path, "git add -A; git commit -qm all")
	f.Land(w, api.Rebase)
	assert.Equal(t, ".gitignore\na.txt\none\nout/work\nsrc/b.txt", f.Sh(f.Repo, "git ls-tree -r --name-only main"))

	removal := f.Remove(w, gittest.NoOptions)
	assert.Equal(t, "private", f.Sh(removal.TrashDir, "cat ignored/files/local.conf"))
	assert.NotContains(t, f.Sh(f.Repo, "cat .git/config"), w.ID)
}

func TestARewindKeepsTheUsersOwnIgnoreFileInForce(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `echo '*.swp' >"$TOP/ignore"; git config core.excludesFile "$TOP/ignore"`)
	w := f.Session("")
	first := f.Save(w)
	f.Sh(w.Path, "echo local >>.gitignore; echo private >local")

	f.Rewind(w, first)

	assert.Empty(t, f.Sh(w.Path, "touch later.swp; git status -s"))
}
