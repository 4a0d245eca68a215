package land_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gittest"
	"github.com/andon/andon/internal/git/land"
)

func TestALandingUpdatesTheCheckoutOfTheBaseAndKeepsUnrelatedChanges(t *testing.T) {
	t.Parallel()
	for name, place := range map[string]string{
		"main":   "pwd",
		"linked": "git switch -qc other; git worktree add -q ../linked main; cd ../linked; pwd",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session(gittest.VariedWork)
			checkout := f.Sh(f.Repo, place)
			const describe = "git status -s --ignored -uall; git diff; git diff --cached; git stash list"
			before := f.Sh(checkout, `touch -t 200001010000 a.txt; echo staged >>.gitignore; git add .gitignore; echo edit >>.gitignore
				mkdir docs build; echo mine >docs/mine; echo mine >build/mine; export GIT_OPTIONAL_LOCKS=0;`+describe)

			f.Land(w, api.Squash)

			assert.Equal(t, before, f.Sh(checkout, describe))
			assert.Equal(t, "Land\nmore\nfile\nnew\nforced", f.Sh(checkout, "git log -1 --format=%s; tail -1 a.txt; cat src docs/new build/out"))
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
			f := gittest.New(t)
			w := f.Session(gittest.VariedWork)
			f.Sh(f.Repo, c.script)
			describe := func() string {
				return f.Sh(f.Repo, "git ls-files --stage; find . -name .git -prune -o -type f -exec cksum {} + | sort")
			}
			before := describe()

			refusal := f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandDirtyBase)

			assert.ElementsMatch(t, c.paths, refusal.Paths, refusal.Cause)
			assert.Equal(t, before, describe())
		})
	}
}

func TestABaseThatHasMovedIsNotOverwritten(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "git commit -q --allow-empty -m second")
	l := gittest.LandingOf(f.Session("echo work >new.txt"), api.Squash)
	c, err := f.Candidate(l)
	require.NoError(t, err)

	f.Sh(f.Repo, "git reset -q --hard HEAD~")

	require.ErrorIs(t, l.Move(f.Context(), c), land.ErrBaseMoved)
	assert.Equal(t, "first", f.Sh(f.Repo, "git status -s; git log --format=%s; git for-each-ref refs/andon/landed"))
}

func TestACheckoutThatWasUpdatedJustBeforeAPowerLossIsNotInTheWay(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	l := gittest.LandingOf(f.Session(gittest.VariedWork), api.Squash)
	c, err := f.Candidate(l)
	require.NoError(t, err)
	f.Sh(f.Repo, "git read-tree -m -u HEAD "+c.Commit)

	require.NoError(t, l.Move(f.Context(), c))

	assert.Equal(t, c.Commit, f.Sh(f.Repo, "git status -s; git rev-parse HEAD"))
}
