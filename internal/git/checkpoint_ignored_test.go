package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func TestWhatWasIgnoredStaysOutOfTheWorkAfterARewind(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	other := f.session("")
	w := f.session("echo one >one; echo draft >settings; mkdir out; echo work >out/work")
	first := f.save(w)
	f.sh(w.Path, `printf 'local*\nsettings\ndeps/\nout/\n' >>.gitignore; echo private | tee local.conf 'local[1] ' settings >out/built
		mkdir deps; echo installed >deps/a; echo private >src/key; echo key >src/.gitignore`)
	laterFiles := f.files(w)
	want := []string{"added one", "added out/work"}

	undo, _ := f.rewind(w, first)
	assert.Equal(t, want, f.changed(w))
	assert.Equal(t, "private\nprivate\ninstalled", f.sh(w.Path, "cat local.conf src/key deps/a"), "the files stay where they are")
	later := f.save(w)
	assert.Equal(t, want, f.between(w, api.Saved{}, later))
	fork, err := w.PlanFork(t.Context(), later.Commit, f.request(""))
	require.NoError(t, err)
	f.create(fork)
	assert.Equal(t, want, f.changed(fork))
	for _, dir := range []string{other.Path, f.repo} {
		assert.Equal(t, "?? local.conf", f.sh(dir, "echo mine >local.conf; git status -s"), "other checkouts don't ignore it")
	}

	f.rewind(w, undo)
	assert.Equal(t, laterFiles, f.files(w))
	f.rewind(w, first)
	f.sh(w.Path, "git add -A; git commit -qm all")
	f.land(w, api.Rebase)
	assert.Equal(t, ".gitignore\na.txt\none\nout/work\nsrc/b.txt", f.sh(f.repo, "git ls-tree -r --name-only main"))

	removal := f.remove(w, plainly)
	assert.Equal(t, "private", f.sh(removal.TrashDir, "cat ignored/files/local.conf"))
	assert.NotContains(t, f.sh(f.repo, "cat .git/config"), w.ID)
}

func TestARewindKeepsTheUsersOwnIgnoreFileInForce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, `echo '*.swp' >"$TOP/ignore"; git config core.excludesFile "$TOP/ignore"`)
	w := f.session("")
	first := f.save(w)
	f.sh(w.Path, "echo local >>.gitignore; echo private >local")

	f.rewind(w, first)

	assert.Empty(t, f.sh(w.Path, "touch later.swp; git status -s"))
}
