package git_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

// variedWork edits a file, turns a folder into a file, and adds files, one of them where git ignores it.
const variedWork = "echo more >>a.txt; rm -r src; echo file >src; mkdir docs build; echo new >docs/new; echo forced >build/out; git add -f build"

func TestACheckoutFollowsAndKeepsWhatIsNotInTheWay(t *testing.T) {
	t.Parallel()
	for name, place := range map[string]string{
		"main":   "pwd",
		"linked": "git switch -qc other; git worktree add -q ../linked main; cd ../linked; pwd",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.session(variedWork)
			checkout := f.sh(f.repo, place)
			const look = "git status -s --ignored -uall; git diff; git diff --cached; git stash list"
			before := f.sh(checkout, `touch -t 200001010000 a.txt; echo staged >>.gitignore; git add .gitignore; echo edit >>.gitignore
				mkdir docs build; echo mine >docs/mine; echo mine >build/mine; export GIT_OPTIONAL_LOCKS=0;`+look)

			f.land(w, api.Squash)

			assert.Equal(t, before, f.sh(checkout, look))
			assert.Equal(t, "Land\nmore\nfile\nnew\nforced", f.sh(checkout, "git log -1 --format=%s; tail -1 a.txt; cat src docs/new build/out"))
		})
	}
}

func TestWhatIsInTheWayStopsALandingAndIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	const diverge = "git switch -qc side; echo a >c; git add c; git commit -qm a; git switch -q main; echo b >c; git add c; git commit -qm b;"
	for name, c := range map[string]struct {
		script string
		paths  []string
	}{
		"an edit":                        {"echo mine >a.txt", []string{"a.txt"}},
		"a staged edit":                  {"echo mine >a.txt; git add a.txt; git show HEAD:a.txt >a.txt", []string{"a.txt"}},
		"a hidden edit":                  {"git update-index --assume-unchanged a.txt; echo mine >a.txt", []string{"a.txt"}},
		"a deletion":                     {"rm a.txt", []string{"a.txt"}},
		"an untracked file":              {"mkdir docs; echo mine >docs/new", []string{"docs/new"}},
		"an ignored file":                {"mkdir build; echo mine >build/out", []string{"build/out"}},
		"a link where a folder goes":     {"ln -s src docs", []string{"docs"}},
		"an ignored file in that folder": {"echo mine >src/run.log", []string{"src/run.log"}},
		"a merge":                        {diverge + "! git merge -q side", []string{"c"}},
		"a rebase":                       {diverge + "! git rebase -q side", nil},
		"a locked index":                 {"touch .git/index.lock", nil},
		"a second checkout":              {"git worktree add -qf ../second main", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.session(variedWork)
			f.sh(f.repo, c.script)
			look := func() string {
				return f.sh(f.repo, "git ls-files --stage; find . -name .git -prune -o -type f -exec cksum {} + | sort")
			}
			before := look()

			refusal := f.refusedLanding(landingOf(w, api.Squash), api.LandDirtyBase)

			assert.ElementsMatch(t, c.paths, refusal.Paths, refusal.Cause)
			assert.Equal(t, before, look())
		})
	}
}

func TestABaseThatHasMovedIsNotOverwritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "git commit -q --allow-empty -m second")
	l := landingOf(f.session("echo work >new.txt"), api.Squash)
	c, err := f.candidate(l)
	require.NoError(t, err)

	f.sh(f.repo, "git reset -q --hard HEAD~")

	require.ErrorIs(t, l.Move(f.Context(), c), git.ErrBaseMoved)
	assert.Equal(t, "first", f.sh(f.repo, "git status -s; git log --format=%s; git for-each-ref refs/andon/landed"))
}

func TestACheckoutThatWasUpdatedJustBeforeAPowerLossIsNotInTheWay(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	l := landingOf(f.session(variedWork), api.Squash)
	c, err := f.candidate(l)
	require.NoError(t, err)
	f.sh(f.repo, "git read-tree -m -u HEAD "+c.Commit)

	require.NoError(t, l.Move(f.Context(), c))

	assert.Equal(t, c.Commit, f.sh(f.repo, "git status -s; git rev-parse HEAD"))
}
