package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

func TestPlanNamesTheWorktreeAndChangesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	req := f.request("")
	req.Dir = filepath.Join(f.repo, "src")
	before := f.contents(f.dir)

	w, err := git.Plan(t.Context(), req)

	require.NoError(t, err)
	assert.Equal(t, api.Worktree{
		Path: filepath.Join(req.Root, "shop", "s01"), Branch: "andon/fix-the-cart-s01",
		Base: "main", BaseCommit: f.sh(f.repo, "git rev-parse HEAD"),
	}, w.Worktree)
	assert.Equal(t, f.repo, w.Repo)
	assert.Equal(t, f.repo, w.MainRepo)
	assert.Equal(t, before, f.contents(f.dir))
}

func TestBaseIsTheLocalBranchThatTheWorkLandsOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, `git tag -am v1 v1; git branch team/next; git commit -qm second --allow-empty`)
	f.addRemote()
	f.sh(f.repo, `git remote set-head origin main; git remote add my/fork "$TOP/origin.git"; git fetch -q my/fork; git checkout -q --detach`)

	for base, want := range map[string]string{
		"main": "main", "team/next": "team/next", "origin/main": "main", "origin": "main", "origin/team/next": "team/next",
		"my/fork/main": "main", "v1": "", "main~1": "", f.sh(f.repo, "git rev-parse --short main"): "", "HEAD": "",
	} {
		w := f.plan(base)
		assert.Equal(t, want, w.Base, base)
		assert.Equal(t, f.sh(f.repo, "git rev-parse "+base+"^{commit}"), w.BaseCommit, base)
	}
}

func TestSessionStartsFromTheUsersOwnLinkedWorktree(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	req := f.request("")
	req.Dir = filepath.Join(f.dir, "mine")
	f.sh(f.repo, `git worktree add -qb feature ../mine; cd ../mine; echo new >new.txt; git add .; git commit -qm new`)

	w, err := git.Plan(t.Context(), req)
	require.NoError(t, err)
	f.create(w)

	assert.Equal(t, []string{req.Dir, f.repo, "feature"}, []string{w.Repo, w.MainRepo, w.Base})
	assert.FileExists(t, filepath.Join(w.Path, "new.txt"))
	f.sh(f.repo, `git worktree remove ../mine`)
	assert.Empty(t, f.changed(w))
	f.remove(w, plainly)
	f.requireNoTrace(w)
}

func TestBadRequestsNameTheCauseAndLeaveNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.dir, `mkdir plain; git init -q empty; git init -q --bare bare.git`)
	check := func(dir, base, code string) {
		req := f.request(base)
		req.Dir = filepath.Join(f.dir, dir)
		_, err := git.Plan(t.Context(), req)
		f.problem(err, code)
	}

	check("nowhere", "", "no_such_folder")
	check("shop/a.txt", "", "no_such_folder")
	check("plain", "", "not_a_repo")
	check("bare.git", "", "no_commits")
	check("empty", "", "no_commits")
	for _, base := range []string{"nope", "--all", "-", "main..main", "main...main", "^main", "a.txt", "main:a.txt", "main^{tree}", "a\x00b", "@{u}", strings.Repeat("1", 40)} {
		check("shop", base, "bad_base")
	}
	assert.NoDirExists(t, filepath.Join(f.dir, "data"))
}

func TestOnlyAWorktreeNeedsGitInstalled(t *testing.T) {
	f := newFixture(t)
	t.Setenv("PATH", t.TempDir())

	_, err := git.Plan(t.Context(), f.request(""))
	f.problem(err, "git_missing")

	_, inGit, err := git.InPlace(t.Context(), f.repo, f.request("").Scratch)
	require.NoError(t, err)
	assert.False(t, inGit)
}

func TestAnyTitleGivesABranch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for title, want := range map[string]string{
		"":                             "andon/",
		"../.. @{ ~^:?*[\\ \n x.lock":  "andon/x-lock-",
		"修复 购物车":                       "andon/修复-购物车-",
		strings.Repeat("Longest ", 99): "andon/longest-longest-longest-longest-",
	} {
		req := f.request("")
		req.Title = title
		w, err := git.Plan(t.Context(), req)
		require.NoError(t, err)
		f.create(w)
		assert.Equal(t, want+req.ID, f.sh(w.Path, "git branch --show-current"))
	}
}

func TestEverySessionGetsABranchOfItsOwn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, `git branch andon/fix-the-cart-s03; git branch andon/fix-the-cart-s03-2/mine; git commit -qm second --allow-empty`)
	users := f.sh(f.repo, "git for-each-ref")

	first, second, third := f.session(""), f.session(""), f.session("")
	require.NoError(t, os.RemoveAll(first.Path))
	fourth := f.session("")

	assert.Equal(t,
		[]string{"andon/fix-the-cart-s01", "andon/fix-the-cart-s02", "andon/fix-the-cart-s03-3", "andon/fix-the-cart-s04"},
		[]string{first.Branch, second.Branch, third.Branch, fourth.Branch})
	assert.Subset(t, strings.Split(f.sh(f.repo, "git for-each-ref"), "\n"), strings.Split(users, "\n"))
	assert.Contains(t, f.sh(f.repo, "git worktree list"), first.Path, "nothing is pruned")
}

func TestABranchNamedAndonIsNoObstacle(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "git branch andon")
	assert.Equal(t, "andon-fix-the-cart-s01", f.sh(f.session("").Path, "git branch --show-current"))
}
