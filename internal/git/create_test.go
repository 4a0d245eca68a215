package git_test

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
)

func TestCreateGivesACleanCheckoutAndLeavesTheUsersAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "echo mine >a.txt; git add a.txt")
	w := f.plan("")

	assert.Empty(t, f.create(w))

	assert.Equal(t, "## "+w.Branch, f.sh(w.Path, "git status -sb"))
	assert.Equal(t, "20", f.sh(w.Path, "tail -1 a.txt"))
	assert.NotContains(t, f.sh(f.repo, "git worktree list --porcelain"), "locked")
	assert.Equal(t, "M  a.txt", f.sh(f.repo, "git status -s"))
}

func TestCreatingAgainKeepsTheWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo edit >>a.txt; echo new >new.txt")
	f.changed(w)
	require.NoError(t, os.RemoveAll(w.Scratch))

	f.create(w)
	remade, err := w.Restore(t.Context(), nil)

	require.NoError(t, err)
	assert.False(t, remade)
	assert.Equal(t, []string{"modified a.txt", "added new.txt"}, f.changed(w))
}

func TestTenSessionsStartAndGoAtOnce(t *testing.T) {
	t.Parallel()
	for _, configLocked := range []bool{false, true} {
		f := newFixture(t)
		f.addRemote()
		if configLocked {
			f.sh(f.repo, "touch .git/config.lock")
		}
		worktrees := make([]git.Worktree, 10)
		var group errgroup.Group
		for i := range worktrees {
			req := f.request("origin/main")
			group.Go(func() (err error) {
				worktrees[i], err = git.Plan(t.Context(), req)
				if err == nil {
					_, err = worktrees[i].Create(t.Context(), nil)
				}
				return err
			})
		}
		require.NoError(t, group.Wait())
		for _, w := range worktrees {
			assert.Equal(t, "## "+w.Branch, f.sh(w.Path, "git status -sb"))
		}

		for _, w := range worktrees {
			group.Go(func() error {
				_, err := w.Remove(t.Context(), plainly, f.trash)
				return err
			})
		}
		require.NoError(t, group.Wait())
		for _, w := range worktrees {
			f.requireNoTrace(w)
		}
		if configLocked {
			assert.FileExists(t, filepath.Join(f.repo, ".git/config.lock"))
		}
	}
}

func TestFailedCreationLeavesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, `echo 'src/* filter=broken' >.git/info/attributes; git config filter.broken.smudge false; git config filter.broken.required true`)
	w := f.plan("")

	_, err := w.Create(t.Context(), nil)

	assert.Contains(t, f.problem(err, "git_failed").Detail, "broken")
	f.requireNoTrace(w)
	assert.Equal(t, api.Removal{}, f.remove(w, plainly))
}

func TestCancelledCreationLeavesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, `echo 'src/* filter=slow' >.git/info/attributes; git config filter.slow.smudge "touch $TOP/started; sleep 600"`)
	w := f.plan("")
	ctx, cancel := context.WithCancel(t.Context())
	var group errgroup.Group
	group.Go(func() error {
		_, err := w.Create(ctx, nil)
		return err
	})

	f.await("started")
	cancel()

	require.ErrorIs(t, group.Wait(), context.Canceled)
	f.requireNoTrace(w)
}

func TestABranchThatTheUserMadeMeanwhileIsNeitherUsedNorDeleted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.plan("")
	f.sh(f.repo, "git branch "+w.Branch)

	_, err := w.Create(t.Context(), nil)
	f.problem(err, "branch_exists")
	f.remove(w, force)

	assert.NoDirExists(t, w.Path)
	assert.Equal(t, w.BaseCommit, f.sh(f.repo, "git rev-parse "+w.Branch))
}

func TestListedIgnoredFilesAreCopiedWithTheirModes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, `echo KEY=dummy >.env; chmod 600 .env; echo 1 >src/one.log; echo 2 >'src/[two].log'; echo 3 >three.log
		mkdir -p build/bin .venv; echo tool >build/tool; chmod 751 build/tool; ln -s ../tool build/bin/tool
		echo '*' >.venv/.gitignore; echo py >.venv/python`)
	w := f.plan("")

	assert.Empty(t, f.create(w, ".env", "./build/", "src/*.log", "src/[two].log", ".venv"))

	assert.Equal(t, "KEY=dummy\n1\n2\ntool\npy", f.sh(w.Path, "cat .env src/one.log 'src/[two].log' build/bin/tool .venv/python"))
	assert.Equal(t, "-rw-------\n-rwxr-x--x", f.sh(w.Path, "ls -l .env build/tool | cut -c1-10"))
	assert.NoFileExists(t, filepath.Join(w.Path, "three.log"))
	assert.Empty(t, f.changed(w))
	assert.Empty(t, f.shortStatus(w))
}

func TestAnEnvFileThatWasNotCopiedIsNamed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "echo KEY=dummy | tee .env >src/.env; touch other.log")

	notices := f.create(f.plan(""))

	assert.Contains(t, notices, ": .env, src/.env.")
	assert.NotContains(t, notices, "dummy")
}

func TestCopySkipsWhatWouldLeakOrEscape(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, `mkdir ../outside; echo outside >../outside/x.log
		ln -s "$TOP/outside" out; ln -s src in; git add out in; git commit -qm links
		rm out in; mkdir out in notes; echo new | tee out/new.log in/new.log notes/todo.txt >a.txt
		ln -s ../outside/x.log link.log; ln -s ../outside away`)
	outside := f.contents(filepath.Join(f.dir, "outside"))
	w := f.plan("")
	entries := []string{"../outside/x.log", f.dir + "/outside/x.log", "away/x.log", "link.log", "out/new.log", "in/new.log",
		"notes/todo.txt", "a.txt", "absent", ".git/config", "[bad"}

	notices := f.create(w, entries...)

	for _, entry := range entries {
		assert.Contains(t, notices, entry)
	}
	assert.Empty(t, f.sh(w.Path, "git status -s --ignored"))
	assert.NoDirExists(t, filepath.Join(w.Path, "notes"))
	assert.Equal(t, outside, f.contents(filepath.Join(f.dir, "outside")))
}

func TestRestoreBringsBackADeletedFolder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ then, status string }{
		"with what was staged": {"", "A  staged.txt"},
		"after a prune":        {"git worktree prune", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			w := f.session("echo done >done.txt; git add .; git commit -qm done; echo staged >staged.txt; git add .")
			f.changed(w)
			require.NoError(t, os.RemoveAll(filepath.Dir(w.Path)))
			f.sh(f.repo, "echo KEY=dummy >.env; "+c.then)
			_, err := w.Diff(t.Context(), "")
			assert.Equal(t, http.StatusConflict, f.problem(err, "worktree_missing").Status)

			remade, err := w.Restore(t.Context(), []string{".env"})

			require.NoError(t, err)
			assert.True(t, remade)
			assert.Equal(t, w.Branch+"\ndone\nKEY=dummy", f.sh(w.Path, "git branch --show-current; cat done.txt .env"))
			assert.Equal(t, c.status, f.sh(w.Path, "git status -s"))
			assert.Contains(t, f.changed(w), "added done.txt")
		})
	}
}

func TestRestoreSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ script, code string }{
		{`rm -rf "$W"; ln -s "$REPO" "$W"`, "worktree_replaced"},
		{`rm -rf "$W"; mkdir "$W"`, "worktree_replaced"},
		{`git worktree remove "$W"; git worktree add -qb mine "$W"`, "worktree_replaced"},
		{`git worktree move "$W" ../moved`, "worktree_missing"},
		{`git worktree remove "$W"; git branch -qD andon/fix-the-cart-s01`, "branch_missing"},
		{`rm -rf .git`, "repo_missing"},
	} {
		f := newFixture(t)
		w := f.session("")
		f.sh(f.repo, "W="+w.Path+"; "+c.script)
		before := f.contents(f.dir)

		_, err := w.Restore(t.Context(), nil)

		f.problem(err, c.code)
		assert.Equal(t, before, f.contents(f.dir), c.script)
	}
}

func BenchmarkCreate(b *testing.B) {
	b.Run("andon", func(b *testing.B) {
		f := newFixture(b)
		for b.Loop() {
			f.create(f.plan(""))
		}
	})
	b.Run("bare git", func(b *testing.B) {
		f := newFixture(b)
		for b.Loop() {
			id := f.request("").ID
			require.NoError(b, exec.Command("git", "-C", f.repo, "worktree", "add", "-b", id, "../"+id).Run())
		}
	})
}
