package create_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gittest"
	"github.com/andon/andon/internal/git/remove"
)

func TestCreateGivesACleanCheckoutAndLeavesTheUsersAlone(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "echo mine >a.txt; git add a.txt")
	w := f.Plan("")

	assert.Empty(t, f.Create(w))

	assert.Equal(t, "## "+w.Branch, f.Sh(w.Path, "git status -sb"))
	assert.Equal(t, "20", f.Sh(w.Path, "tail -1 a.txt"))
	assert.NotContains(t, f.Sh(f.Repo, "git worktree list --porcelain"), "locked")
	assert.Equal(t, "M  a.txt", f.Sh(f.Repo, "git status -s"))
}

func TestCreatingAgainKeepsTheWork(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo edit >>a.txt; echo new >new.txt")
	f.Changed(w)
	require.NoError(t, os.RemoveAll(w.Scratch))

	f.Create(w)
	remade, err := create.Restore(t.Context(), w, nil)

	require.NoError(t, err)
	assert.False(t, remade)
	assert.Equal(t, []string{"modified a.txt", "added new.txt"}, f.Changed(w))
}

func TestTenWorktreesAreCreatedAndRemovedAtOnce(t *testing.T) {
	t.Parallel()
	for _, configLocked := range []bool{false, true} {
		f := gittest.New(t)
		f.AddRemote()
		if configLocked {
			f.Sh(f.Repo, "touch .git/config.lock")
		}
		worktrees := make([]git.Worktree, 10)
		var group errgroup.Group
		for i := range worktrees {
			req := f.Request("origin/main")
			group.Go(func() (err error) {
				worktrees[i], err = git.Plan(t.Context(), req)
				if err == nil {
					_, err = create.Worktree(t.Context(), worktrees[i], nil)
				}
				return err
			})
		}
		require.NoError(t, group.Wait())
		for _, w := range worktrees {
			assert.Equal(t, "## "+w.Branch, f.Sh(w.Path, "git status -sb"))
		}

		for _, w := range worktrees {
			group.Go(func() error {
				_, err := remove.Worktree(t.Context(), w, gittest.NoOptions, f.Trash)
				return err
			})
		}
		require.NoError(t, group.Wait())
		for _, w := range worktrees {
			f.RequireNoTrace(w)
		}
		if configLocked {
			assert.FileExists(t, filepath.Join(f.Repo, ".git/config.lock"))
		}
	}
}

func TestFailedCreationLeavesNothing(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `echo 'src/* filter=broken' >.git/info/attributes; git config filter.broken.smudge false; git config filter.broken.required true`)
	w := f.Plan("")

	_, err := create.Worktree(t.Context(), w, nil)

	assert.Contains(t, f.Problem(err, "git_failed").Detail, "broken")
	f.RequireNoTrace(w)
	assert.Equal(t, api.Removal{}, f.Remove(w, gittest.NoOptions))
}

func TestCancelledCreationLeavesNothing(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `echo 'src/* filter=slow' >.git/info/attributes; git config filter.slow.smudge "touch $TOP/started; sleep 600"`)
	w := f.Plan("")
	ctx, cancel := context.WithCancel(t.Context())
	var group errgroup.Group
	group.Go(func() error {
		_, err := create.Worktree(ctx, w, nil)
		return err
	})

	f.Await("started")
	cancel()

	require.ErrorIs(t, group.Wait(), context.Canceled)
	f.RequireNoTrace(w)
}

func TestABranchThatTheUserMadeMeanwhileIsNeitherUsedNorDeleted(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Plan("")
	f.Sh(f.Repo, "git branch "+w.Branch)

	_, err := create.Worktree(t.Context(), w, nil)
	f.Problem(err, "branch_exists")
	f.Remove(w, gittest.Force)

	assert.NoDirExists(t, w.Path)
	assert.Equal(t, w.BaseCommit, f.Sh(f.Repo, "git rev-parse "+w.Branch))
}

func TestListedIgnoredFilesAreCopiedWithTheirModes(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `echo KEY=dummy >.env; chmod 600 .env; echo 1 >src/one.log; echo 2 >'src/[two].log'; echo 3 >three.log
		mkdir -p build/bin .venv; echo tool >build/tool; chmod 751 build/tool; ln -s ../tool build/bin/tool
		echo '*' >.venv/.gitignore; echo py >.venv/python`)
	w := f.Plan("")

	assert.Empty(t, f.Create(w, ".env", "./build/", "src/*.log", "src/[two].log", ".venv"))

	assert.Equal(t, "KEY=dummy\n1\n2\ntool\npy", f.Sh(w.Path, "cat .env src/one.log 'src/[two].log' build/bin/tool .venv/python"))
	assert.Equal(t, "-rw-------\n-rwxr-x--x", f.Sh(w.Path, "ls -l .env build/tool | cut -c1-10"))
	assert.NoFileExists(t, filepath.Join(w.Path, "three.log"))
	assert.Empty(t, f.Changed(w))
	assert.Empty(t, f.ShortStatus(w))
}

func TestAnEnvFileThatWasNotCopiedIsNamed(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "echo KEY=dummy | tee .env >src/.env; touch other.log")

	notices := f.Create(f.Plan(""))

	assert.Contains(t, notices, ": .env, src/.env.")
	assert.NotContains(t, notices, "dummy")
}

func TestCopySkipsWhatWouldLeakOrEscape(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `mkdir ../outside; echo outside >../outside/x.log
		ln -s "$TOP/outside" out; ln -s src in; git add out in; git commit -qm links
		rm out in; mkdir out in notes; echo new | tee out/new.log in/new.log notes/todo.txt >a.txt
		ln -s ../outside/x.log link.log; ln -s ../outside away`)
	outside := f.Contents(filepath.Join(f.Dir, "outside"))
	w := f.Plan("")
	entries := []string{"../outside/x.log", f.Dir + "/outside/x.log", "away/x.log", "link.log", "out/new.log", "in/new.log",
		"notes/todo.txt", "a.txt", "absent", ".git/config", "[bad"}

	notices := f.Create(w, entries...)

	for _, entry := range entries {
		assert.Contains(t, notices, entry)
	}
	assert.Empty(t, f.Sh(w.Path, "git status -s --ignored"))
	assert.NoDirExists(t, filepath.Join(w.Path, "notes"))
	assert.Equal(t, outside, f.Contents(filepath.Join(f.Dir, "outside")))
}

func TestRestoreBringsBackADeletedFolder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ then, status string }{
		"with what was staged": {"", "A  staged.txt"},
		"after a prune":        {"git worktree prune", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := gittest.New(t)
			w := f.Session("echo done >done.txt; git add .; git commit -qm done; echo staged >staged.txt; git add .")
			f.Changed(w)
			require.NoError(t, os.RemoveAll(filepath.Dir(w.Path)))
			f.Sh(f.Repo, "echo KEY=dummy >.env; "+c.then)
			_, err := diff.Current(t.Context(), w, "")
			assert.Equal(t, http.StatusConflict, f.Problem(err, "worktree_missing").Status)

			remade, err := create.Restore(t.Context(), w, []string{".env"})

			require.NoError(t, err)
			assert.True(t, remade)
			assert.Equal(t, w.Branch+"\ndone\nKEY=dummy", f.Sh(w.Path, "git branch --show-current; cat done.txt .env"))
			assert.Equal(t, c.status, f.Sh(w.Path, "git status -s"))
			assert.Contains(t, f.Changed(w), "added done.txt")
		})
	}
}

func TestRestoreExplainsWhyItCannotRestore(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ script, code string }{
		{`rm -rf "$W"; ln -s "$REPO" "$W"`, "worktree_replaced"},
		{`rm -rf "$W"; mkdir "$W"`, "worktree_replaced"},
		{`git worktree remove "$W"; git worktree add -qb mine "$W"`, "worktree_replaced"},
		{`git worktree move "$W" ../moved`, "worktree_missing"},
		{`git worktree remove "$W"; git branch -qD andon/fix-the-cart-s01`, "branch_missing"},
		{`rm -rf .git`, "repo_missing"},
	} {
		f := gittest.New(t)
		w := f.Session("")
		f.Sh(f.Repo, "W="+w.Path+"; "+c.script)
		before := f.Contents(f.Dir)

		_, err := create.Restore(t.Context(), w, nil)

		f.Problem(err, c.code)
		assert.Equal(t, before, f.Contents(f.Dir), c.script)
	}
}

func BenchmarkCreate(b *testing.B) {
	b.Run("andon", func(b *testing.B) {
		f := gittest.New(b)
		for b.Loop() {
			f.Create(f.Plan(""))
		}
	})
	b.Run("bare git", func(b *testing.B) {
		f := gittest.New(b)
		for b.Loop() {
			id := f.Request("").ID
			require.NoError(b, exec.Command("git", "-C", f.Repo, "worktree", "add", "-b", id, "../"+id).Run())
		}
	})
}
