package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// A required filter that fails on the last file stands in for a disk that fills up. The heavy tests use a real one.
const (
	filterLastFile = "echo 'zz filter=last' >.gitattributes; git add .; git commit -qm attributes; git config filter.last.clean cat; "
	breakLastFile  = "git config filter.last.smudge false; git config filter.last.required true"
	checkoutState  = "git ls-files --stage; git status -s --ignored; find . -name .git -prune -o -print | sort; git rev-parse HEAD"
)

func TestARewindThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(filterLastFile + "echo first | tee a.txt >zz")
	first := f.save(w)
	f.sh(w.Path, "rm zz; echo later | tee a.txt >new; echo more >>.gitignore; "+breakLastFile)
	undo, files := f.save(w), f.files(w)

	_, err := w.Rewind(t.Context(), undo, first)

	require.Error(t, err)
	assert.Equal(t, files, f.files(w))
	assert.Empty(t, f.sh(f.repo, "git for-each-ref refs/andon/kept"))
}

func TestALandingThatFailsPartwayLeavesTheCheckoutUnchanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, filterLastFile)
	w := f.session(variedWork + "; echo last >zz")
	before, text := f.sh(f.repo, breakLastFile+"; echo mine >mine; "+checkoutState), f.sh(f.repo, "cat a.txt src/b.txt")

	require.Error(t, f.tryToLand(landingOf(w, api.Squash)))

	assert.Equal(t, before, f.sh(f.repo, checkoutState))
	assert.Equal(t, text, f.sh(f.repo, "cat a.txt src/b.txt"))
	f.sh(f.repo, "git config filter.last.smudge cat")
	f.land(w, api.Squash)
	assert.Equal(t, "?? mine", f.sh(f.repo, "git status -s; find .git -name 'andon-land*'"))
}

func TestAnEditDuringALandingThatFailsIsKept(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, filterLastFile)
	w := f.session("echo theirs >a.txt; echo last >zz")
	f.sh(f.repo, breakLastFile+"; git config filter.last.smudge 'rm a.txt; echo mine >a.txt; false'")

	require.Error(t, f.tryToLand(landingOf(w, api.Squash)))

	assert.Equal(t, "mine", f.sh(f.repo, "cat a.txt"))
}
