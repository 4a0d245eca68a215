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
	"github.com/andon/andon/internal/git/gittest"
)

func TestPlanNamesTheWorktreeAndChangesNothing(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	req := f.Request("")
	req.Dir = filepath.Join(f.Repo, "src")
	before := f.Contents(f.Dir)

	w, err := git.Plan(t.Context(), req)

	require.NoError(t, err)
	assert.Equal(t, api.Worktree{
		Path: filepath.Join(req.Root, "shop", "s01"), Branch: "andon/fix-the-cart-s01",
		Base: "main", BaseCommit: f.Sh(f.Repo, "git rev-parse HEAD"),
	}, w.Worktree)
	assert.Equal(t, f.Repo, w.Repo)
	assert.Equal(t, f.Repo, w.MainRepo)
	assert.Equal(t, before, f.Contents(f.Dir))
}

func TestBaseIsTheLocalBranchThatTheWorkLandsOn(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `git tag -am v1 v1; git branch team/next; git commit -qm second --allow-empty`)
	f.AddRemote()
	f.Sh(f.Repo, `git remote set-head origin main; git remote add my/fork "$TOP/origin.git"; git fetch -q my/fork; git checkout -q --detach`)

	for base, want := range map[string]string{
		"main": "main", "team/next": "team/next", "origin/main": "main", "origin": "main", "origin/team/next": "team/next",
		"my/fork/main": "main", "v1": "", "main~1": "", f.Sh(f.Repo, "git rev-parse --short main"): "", "HEAD": "",
	} {
		w := f.Plan(base)
		assert.Equal(t, want, w.Base, base)
		assert.Equal(t, f.Sh(f.Repo, "git rev-parse "+base+"^{commit}"), w.BaseCommit, base)
	}
}

func TestSessionStartsFromTheUsersOwnLinkedWorktree(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	req := f.Request("")
	req.Dir = filepath.Join(f.Dir, "mine")
	f.Sh(f.Repo, `git worktree add -qb feature ../mine; cd ../mine; echo new >new.txt; git add .; git commit -qm new`)

	w, err := git.Plan(t.Context(), req)
	require.NoError(t, err)
	f.Create(w)

	assert.Equal(t, []string{req.Dir, f.Repo, "feature"}, []string{w.Repo, w.MainRepo, w.Base})
	assert.FileExists(t, filepath.Join(w.Path, "new.txt"))
	f.Sh(f.Repo, `git worktree remove ../mine`)
	assert.Empty(t, f.Changed(w))
	f.Remove(w, gittest.NoOptions)
	f.RequireNoTrace(w)
}

func TestBadRequestsNameTheCauseAndLeaveNothing(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Dir, `mkdir plain; git init -q empty; git init -q --bare bare.git`)
	check := func(dir, base, code string) {
		req := f.Request(base)
		req.Dir = filepath.Join(f.Dir, dir)
		_, err := git.Plan(t.Context(), req)
		f.Problem(err, code)
	}

	check("nowhere", "", "no_such_folder")
	check("shop/a.txt", "", "no_such_folder")
	check("plain", "", "not_a_repo")
	check("bare.git", "", "no_commits")
	check("empty", "", "no_commits")
	for _, base := range []string{"nope", "--all", "-", "main..main", "main...main", "^main", "a.txt", "main:a.txt", "main^{tree}", "a\x00b", "@{u}", strings.Repeat("1", 40)} {
		check("shop", base, "bad_base")
	}
	assert.NoDirExists(t, filepath.Join(f.Dir, "data"))
}

func TestOnlyAWorktreeNeedsGitInstalled(t *testing.T) {
	f := gittest.New(t)
	t.Setenv("PATH", t.TempDir())

	_, err := git.Plan(t.Context(), f.Request(""))
	f.Problem(err, "git_missing")

	_, inGit, err := git.InPlace(t.Context(), f.Repo, f.Request("").Scratch)
	require.NoError(t, err)
	assert.False(t, inGit)
}

func TestAnyTitleGivesABranch(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	for title, want := range map[string]string{
		"":                             "andon/",
		"../.. @{ ~^:?*[\\ \n x.lock":  "andon/x-lock-",
		"修复 购物车":                       "andon/修复-购物车-",
		strings.Repeat("Longest ", 99): "andon/longest-longest-longest-longest-",
	} {
		req := f.Request("")
		req.Title = title
		w, err := git.Plan(t.Context(), req)
		require.NoError(t, err)
		f.Create(w)
		assert.Equal(t, want+req.ID, f.Sh(w.Path, "git branch --show-current"))
	}
}

func TestEverySessionGetsABranchOfItsOwn(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `git branch andon/fix-the-cart-s03; git branch andon/fix-the-cart-s03-2/mine; git commit -qm second --allow-empty`)
	users := f.Sh(f.Repo, "git for-each-ref")

	first := f.Session("")
	second := f.Session("")
	third := f.Session("")
	require.NoError(t, os.RemoveAll(first.Path))
	fourth := f.Session("")

	assert.Equal(t,
		[]string{"andon/fix-the-cart-s01", "andon/fix-the-cart-s02", "andon/fix-the-cart-s03-3", "andon/fix-the-cart-s04"},
		[]string{first.Branch, second.Branch, third.Branch, fourth.Branch})
	assert.Subset(t, strings.Split(f.Sh(f.Repo, "git for-each-ref"), "\n"), strings.Split(users, "\n"))
	assert.Contains(t, f.Sh(f.Repo, "git worktree list"), first.Path, "nothing is pruned")
}

func TestABranchNamedAndonIsNoObstacle(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "git branch andon")
	assert.Equal(t, "andon-fix-the-cart-s01", f.Sh(f.Session("").Path, "git branch --show-current"))
}
