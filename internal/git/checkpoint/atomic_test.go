package checkpoint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/gittest"
)

// A required filter that fails on the last file simulates a disk that fills up. The heavy tests use a real disk.
const (
	filterLastFile = "echo 'zz filter=last' >.gitattributes; git add .; git commit -qm attributes; git config filter.last.clean cat; "
	breakLastFile  = "git config filter.last.smudge false; git config filter.last.required true"
	checkoutState  = "git ls-files --stage; git status -s --ignored; find . -name .git -prune -o -print | sort; git rev-parse HEAD"
)

func TestARewindThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(filterLastFile + "echo first | tee a.txt >zz")
	first := f.Save(w)
	f.Sh(w.Path, "rm zz; echo later | tee a.txt >new; echo more >>.gitignore; "+breakLastFile)
	undo := f.Save(w)
	files := readFiles(f, w)

	_, err := checkpoint.Rewind(t.Context(), w, undo, first)

	require.Error(t, err)
	assert.Equal(t, files, readFiles(f, w))
	assert.Empty(t, f.Sh(f.Repo, "git for-each-ref refs/andon/kept"))
}

func TestALandingThatFailsPartwayLeavesTheCheckoutUnchanged(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, filterLastFile)
	w := f.Session(gittest.VariedWork + "; echo last >zz")
	before := f.Sh(f.Repo, breakLastFile+"; echo mine >mine; "+checkoutState)
	text := f.Sh(f.Repo, "cat a.txt src/b.txt")

	require.Error(t, f.TryToLand(gittest.LandingOf(w, api.Squash)))

	assert.Equal(t, before, f.Sh(f.Repo, checkoutState))
	assert.Equal(t, text, f.Sh(f.Repo, "cat a.txt src/b.txt"))
	f.Sh(f.Repo, "git config filter.last.smudge cat")
	f.Land(w, api.Squash)
	assert.Equal(t, "?? mine", f.Sh(f.Repo, "git status -s; find .git -name 'andon-land*'"))
}

func TestAnEditDuringALandingThatFailsIsKept(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, filterLastFile)
	w := f.Session("echo theirs >a.txt; echo last >zz")
	f.Sh(f.Repo, breakLastFile+"; git config filter.last.smudge 'rm a.txt; echo mine >a.txt; false'")

	require.Error(t, f.TryToLand(gittest.LandingOf(w, api.Squash)))

	assert.Equal(t, "mine", f.Sh(f.Repo, "cat a.txt"))
}
