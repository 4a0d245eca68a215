package git_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

func TestCleanRemovalLeavesNoTraceAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("mkdir empty; mkfifo pipe; git checkout -q --detach; git checkout -q -")
	f.changed(w)

	for range 2 {
		assert.Equal(t, api.Removal{}, f.remove(w, ifMerged))
		f.requireNoTrace(w)
		assert.NoDirExists(t, w.Scratch)
	}
}

func TestWorkBlocksRemovalAndForceSavesIt(t *testing.T) {
	t.Parallel()
	const (
		commit    = "echo precious >a.txt; git commit -qam precious; "
		inTheRef  = "git show $REF:a.txt"
		inAParent = "git show $REF^2:a.txt"
	)
	for name, c := range map[string]struct{ script, names, recovery string }{
		"an edit":            {"echo precious >a.txt", "a.txt", inTheRef},
		"a new file":         {"echo precious >src/new.txt", "src/new.txt", "git show $REF:src/new.txt"},
		"staged only":        {"echo precious >a.txt; git add .; seq 20 >a.txt", "a.txt", inAParent},
		"assume-unchanged":   {"git update-index --assume-unchanged a.txt; echo precious >a.txt", "a.txt", inTheRef},
		"skip-worktree":      {"git update-index --skip-worktree a.txt; echo precious >a.txt", "a.txt", inTheRef},
		"outside the cone":   {"git sparse-checkout set docs; mkdir src; echo precious >src/b.txt", "src/b.txt", "git show $REF:src/b.txt"},
		"index locked":       {`echo precious >a.txt; touch "$(git rev-parse --git-path index.lock)"`, "a.txt", inTheRef},
		"an unborn branch":   {"git checkout -q --orphan fresh; echo precious >a.txt", "a.txt", inTheRef},
		"a detached HEAD":    {"git checkout -q --detach; " + commit, "on no branch", inTheRef},
		"only in the reflog": {"git checkout -q --detach; " + commit + "git checkout -q -", "on no branch", inAParent},
		"a worktree ref":     {commit + "git update-ref refs/worktree/x HEAD; git reset -q --hard HEAD~", "on no branch", inAParent},
		"a stopped rebase":   {conflict + "! git rebase main; echo precious >a.txt", "half-done rebase", inTheRef},
		"a paused rebase":    {commit + "GIT_SEQUENCE_EDITOR='echo break >' git rebase -i main", "half-done rebase", "git show andon/fix-the-cart-s01:a.txt"},
		"an autostash":       {"echo precious >a.txt; GIT_SEQUENCE_EDITOR='echo break >' git rebase -i --autostash main", "on no branch", inAParent},
		"a stopped merge":    {conflict + "! git merge main; echo precious >a.txt", "half-done merge", inTheRef},
		"a nested repository": {
			"git init -q sub; cd sub; " + "touch a.txt; git add .; " + commit, "nested repositories: sub", "git -C $DIR/kept/files/sub show HEAD:a.txt",
		},
		"one with no commit": {"git init -q sub; echo precious >sub/x", "nested repositories: sub", "cat $DIR/kept/files/sub/x"},
		"one that is committed": {
			"git init -q sub; cd sub; touch a.txt; git add .; " + commit + "cd ..; git add sub; git commit -qm sub",
			"nested repositories: sub", "git -C $DIR/kept/files/sub show HEAD:a.txt",
		},
		"one in a tracked folder": {
			"cd src; git init -q; git commit -qm precious --allow-empty", "src/.git", "git -C $DIR/kept/files/src log --format=%s",
		},
		"one in place of a file":   {"rm a.txt; git init -q a.txt; echo precious >a.txt/x", "a.txt", "cat $DIR/kept/files/a.txt/x"},
		"staged, folder deleted":   {`echo precious >a.txt; git add .; rm -rf "$PWD"`, "staged changes", inTheRef},
		"detached, folder deleted": {"git checkout -q --detach; " + commit + `rm -rf "$PWD"`, "on no branch", inTheRef},
		"a file in an empty submodule": {
			"mkdir sub; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git commit -qm sub; echo precious >sub/x",
			"sub/x", "cat $DIR/kept/files/sub/x",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.session(c.script)

			assert.Contains(t, f.refusal(w, plainly, api.CodeUnsavedWork), c.names)
			removal := f.remove(w, force)

			assert.NoDirExists(t, w.Path)
			assert.NotContains(t, f.sh(f.repo, "git worktree list"), w.Path)
			assert.Equal(t, removal, f.remove(w, force))
			assert.Equal(t, "precious", f.muchLater(removal, c.recovery))
		})
	}
}

// muchLater runs a script in the repository, after all that can expire has.
func (f *fixture) muchLater(removal api.Removal, script string) string {
	f.Helper()
	require.NoError(f, git.SweepTrash(f.trash, time.Now().AddDate(10, 0, 0)))
	return f.sh(f.repo, fmt.Sprintf("git reflog expire --expire=now --all; git gc -q --prune=now; REF='%s' DIR='%s'; %s", removal.TrashRef, removal.TrashDir, script))
}

func TestOrdinaryHistoryEditingNeedsNoForce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(conflict + `git commit -q --amend -m better; ! git rebase main; echo both >a.txt; git add .; git rebase --continue
		echo oops >a.txt; git commit -qam oops; git reset -q --hard HEAD~; echo aside >a.txt; git stash -q`)

	assert.Equal(t, api.Removal{KeptBranch: w.Branch}, f.remove(w, plainly))
	assert.Equal(t, "both\naside", f.sh(f.repo, "git show "+w.Branch+":a.txt stash:a.txt"))
}

func TestBranchGoesOnlyWhenNothingNeedsIt(t *testing.T) {
	t.Parallel()
	const commit = "echo work >a.txt; git commit -qam work; "
	for name, c := range map[string]struct {
		script       string
		merged, kept bool
	}{
		"unmerged":             {commit, false, true},
		"only pushed":          {commit + "git push -q origin HEAD", false, true},
		"merged":               {commit + `git -C "$REPO" merge -q $(git rev-parse HEAD)`, true, false},
		"merged on the remote": {commit + "git push -q origin HEAD:main", true, false},
		"work on another":      {"git checkout -qb other; " + commit, false, false},
		"checked out":          {`git checkout -q --detach; git -C "$REPO" checkout -q andon/fix-the-cart-s01`, true, true},
		"last to have the base": {
			`cd "$REPO"; git remote remove origin; git checkout -q --orphan new; git commit -qm new; git branch -qD main`, true, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.addRemote()
			w := f.session(c.script)

			if !c.merged {
				f.refusal(w, ifMerged, api.CodeNotMerged)
			}
			removal := f.remove(w, api.RemoveOptions{IfMerged: c.merged})

			assert.Equal(t, c.kept, removal.KeptBranch == w.Branch)
			assert.Equal(t, removal.KeptBranch, f.sh(f.repo, "git branch --list --format='%(refname:short)' 'andon/*'"))
		})
	}
}

func TestIgnoredFilesWaitFourteenDaysOutsideGit(t *testing.T) {
	t.Parallel()
	for _, edited := range []bool{false, true} {
		f := newFixture(t)
		w := f.session(`echo KEY=dummy >.env; chmod 600 .env; mkdir -p build/x logs; echo out >build/x/out; echo log >logs/a.log
			touch -t 200001010000 .env build`)
		if edited {
			f.sh(w.Path, "echo new >logs/new.txt")
		}

		removal := f.remove(w, api.RemoveOptions{Force: edited})

		assert.Equal(t, edited, removal.TrashRef != "")
		assert.NotContains(t, f.sh(f.repo, "git cat-file --batch-all-objects --batch"), "dummy")
		require.NoError(t, git.SweepTrash(f.trash, time.Now().Add(13*24*time.Hour)))
		assert.Equal(t, "KEY=dummy\nout\nlog", f.sh(removal.TrashDir, "cd ignored/files; cat .env build/x/out logs/a.log"))
		require.NoError(t, git.SweepTrash(f.trash, time.Now().Add(15*24*time.Hour)))
		assert.NoDirExists(t, removal.TrashDir)
	}
}

func TestARepositoryInAnIgnoredFolderNeitherBlocksNorExpires(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("git init -q build/clone; git -C build/clone commit -qm precious --allow-empty; git clone -q --bare build/clone bare.log")
	assert.Equal(t, "precious\nprecious",
		f.muchLater(f.remove(w, plainly), "cd $DIR/kept/files; git -C build/clone log --format=%s; git -C bare.log log --format=%s"))
}

func TestTrashThatCannotTakeAFileLeavesTheWorktreeWhole(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`echo KEY=dummy >.env; git init -q nested; mkdir -p "$TOP/data/trash/s01"; touch "$TOP/data/trash/s01/kept"`)
	before := f.contents(w.Path, f.trash)

	_, err := w.Remove(t.Context(), force, f.trash)

	f.problem(err, "trash_failed")
	assert.Equal(t, before, f.contents(w.Path, f.trash))
}

func TestSubmodulesBlockRemovalOnlyWithWorkInThem(t *testing.T) {
	t.Parallel()
	const (
		fill     = "git submodule -q update --init; cd vendor/lib; "
		commit   = fill + "echo precious >lib.txt; git commit -qam precious; "
		fromRepo = "git --git-dir=$DIR/kept/modules/vendor/lib --work-tree=. "
	)
	for name, c := range map[string]struct{ script, recovery string }{
		"empty":         {"", ""},
		"clean":         {fill, ""},
		"an edit":       {fill + "echo precious >lib.txt", "cat $DIR/kept/files/vendor/lib/lib.txt"},
		"a hidden edit": {fill + "git update-index --assume-unchanged lib.txt; echo precious >lib.txt", "cat $DIR/kept/files/vendor/lib/lib.txt"},
		"a stash":       {fill + "echo precious >lib.txt; git stash -q", fromRepo + "show stash:lib.txt"},
		"a commit":      {commit, fromRepo + "show HEAD:lib.txt"},
		"a recorded commit, emptied since": {
			commit + "cd ../..; git commit -qam bump; git submodule -q deinit --all", fromRepo + "show HEAD:lib.txt",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.addSubmodule()
			w := f.plan("")
			assert.Contains(t, f.create(w), "submodules are empty")
			f.sh(w.Path, c.script)

			if c.recovery == "" {
				assert.Empty(t, f.muchLater(f.remove(w, plainly), `find "$TOP/data" -type f`))
				f.requireNoTrace(w)
				return
			}
			assert.Contains(t, f.refusal(w, plainly, api.CodeUnsavedWork), "submodules: vendor/lib")
			assert.Equal(t, "precious", f.muchLater(f.remove(w, force), c.recovery))
			assert.NoDirExists(t, w.Path)
		})
	}
}

func TestForceNeverTouchesTheUsersOwnFolders(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	mine := filepath.Join(f.dir, "mine")
	f.sh(f.repo, "git worktree add -qb mine ../mine; echo edit | tee a.txt .env >../mine/a.txt")
	sessions := []git.Worktree{f.inPlace(f.repo), f.inPlace(mine)}
	for _, swap := range []string{
		`rm -rf "$W"; ln -s "$TOP/mine" "$W"`,
		`mv "$W" "$TOP/moved"; ln -s "$TOP/moved" "$W"`,
		`rm -rf "$W"; mkdir "$W"; echo mine >"$W/file"`,
		`rm -rf "$W"; git clone -q . "$W"`,
		`git worktree remove "$W"; git worktree add -qb also-mine "$W"`,
		`git worktree move "$W" "$TOP/moved-by-git"`,
	} {
		w := f.session("")
		f.sh(f.repo, "W="+w.Path+"; "+swap)
		sessions = append(sessions, w)
	}
	folders := []string{mine, f.dir + "/moved", f.dir + "/moved-by-git", f.dir + "/data/worktrees", f.repo + "/.git/worktrees"}
	before := f.contents(folders...)

	for _, w := range sessions {
		f.remove(w, force)
	}

	assert.Equal(t, before, f.contents(folders...))
	assert.Equal(t, " M a.txt\n!! .env", f.sh(f.repo, "git status -s --ignored"))
	assert.Empty(t, f.sh(f.dir, "git -C moved status -s; git -C moved-by-git status -s"))
}

func TestALockedWorktreeIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.refusal(f.session("git worktree lock ."), force, "worktree_locked")
}

func TestAFolderDeletedByHandIsRemovedAloneAndItsCommitsStay(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w, other := f.session("git commit -qm work --allow-empty"), f.session("")
	require.NoError(t, os.RemoveAll(filepath.Dir(w.Path)))

	assert.Equal(t, api.Removal{KeptBranch: w.Branch}, f.remove(w, plainly))
	assert.Equal(t, other.ID, f.sh(f.repo, "ls .git/worktrees"))
}

func TestFilesOutliveTheirRepository(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w, deleted := f.session("echo precious >a.txt"), f.session(`rm -rf "$PWD"`)
	f.sh(f.repo, "rm -rf .git")

	assert.Equal(t, api.Removal{}, f.remove(deleted, plainly))
	_, err := w.Status(t.Context())
	f.problem(err, "repo_missing")
	f.refusal(w, plainly, api.CodeUnsavedWork)
	f.sh(f.repo, "git init -q")
	assert.Equal(t, "precious", f.muchLater(f.remove(w, force), "cat $DIR/kept/files/a.txt"))
}

func TestAWorktreeFollowsItsRepositoryOnceRepaired(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo precious >a.txt")
	f.changed(w)
	f.sh(f.dir, "mv shop store; git -C store worktree repair")
	f.repo = filepath.Join(f.dir, "store")

	assert.Equal(t, []string{"modified a.txt"}, f.changed(w))
	assert.Equal(t, "precious", f.muchLater(f.remove(w, force), "git show $REF:a.txt"))
}

func TestADataFolderBehindALinkWorks(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.dir, "mkdir disk; ln -s disk data")
	w := f.session("echo new >new.txt")

	assert.Equal(t, []string{"added new.txt"}, f.changed(w))
	f.remove(w, force)
	f.requireNoTrace(w)
}
