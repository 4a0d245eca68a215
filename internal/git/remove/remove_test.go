package remove_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gittest"
	"github.com/andon/andon/internal/git/remove"
)

func TestCleanRemovalLeavesNoTraceAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("mkdir empty; mkfifo pipe; git checkout -q --detach; git checkout -q -")
	f.Changed(w)

	for range 2 {
		assert.Equal(t, api.Removal{}, f.Remove(w, gittest.IfMerged))
		f.RequireNoTrace(w)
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
		"a stopped rebase":   {gittest.Conflict + "! git rebase main; echo precious >a.txt", "half-done rebase", inTheRef},
		"a paused rebase":    {commit + "GIT_SEQUENCE_EDITOR='echo break >' git rebase -i main", "half-done rebase", "git show andon/fix-the-cart-s01:a.txt"},
		"an autostash":       {"echo precious >a.txt; GIT_SEQUENCE_EDITOR='echo break >' git rebase -i --autostash main", "on no branch", inAParent},
		"a stopped merge":    {gittest.Conflict + "! git merge main; echo precious >a.txt", "half-done merge", inTheRef},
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
			f := gittest.New(t)
			w := f.Session(c.script)

			assert.Contains(t, f.RefusedRemoval(w, gittest.NoOptions, api.CodeUnsavedWork), c.names)
			removal := f.Remove(w, gittest.Force)

			assert.NoDirExists(t, w.Path)
			assert.NotContains(t, f.Sh(f.Repo, "git worktree list"), w.Path)
			assert.Equal(t, removal, f.Remove(w, gittest.Force))
			assert.Equal(t, "precious", f.AfterExpiry(removal, c.recovery))
		})
	}
}

func TestOrdinaryHistoryEditingNeedsNoForce(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.Conflict + `git commit -q --amend -m better; ! git rebase main; echo both >a.txt; git add .; git rebase --continue
		echo oops >a.txt; git commit -qam oops; git reset -q --hard HEAD~; echo aside >a.txt; git stash -q`)

	assert.Equal(t, api.Removal{KeptBranch: w.Branch}, f.Remove(w, gittest.NoOptions))
	assert.Equal(t, "both\naside", f.Sh(f.Repo, "git show "+w.Branch+":a.txt stash:a.txt"))
}

func TestTheBranchIsDeletedOnlyWhenNothingNeedsIt(t *testing.T) {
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
			f := gittest.New(t)
			f.AddRemote()
			w := f.Session(c.script)

			if !c.merged {
				f.RefusedRemoval(w, gittest.IfMerged, api.CodeNotMerged)
			}
			removal := f.Remove(w, api.RemoveOptions{IfMerged: c.merged})

			assert.Equal(t, c.kept, removal.KeptBranch == w.Branch)
			assert.Equal(t, removal.KeptBranch, f.Sh(f.Repo, "git branch --list --format='%(refname:short)' 'andon/*'"))
		})
	}
}

func TestLandedLinesThatAnAmendReplacedAreKept(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, amend string }{
		"committed, and replaced":  {gittest.AddFile("mine"), "echo theirs >mine"},
		"uncommitted, and removed": {"echo mine >mine; echo more >more", "rm mine"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session(c.script)
			f.Land(w, api.Squash)
			f.Sh(f.Repo, c.amend+"; git commit -qa --amend --no-edit")

			removal := f.Remove(w, gittest.IfMerged)

			assert.Empty(t, removal.KeptBranch)
			require.Len(t, removal.KeptRefs, 1)
			assert.Equal(t, "mine", f.AfterExpiry(removal, "git show "+removal.KeptRefs[0]+":mine"))
		})
	}
}

func TestAnAmendThatOnlyAddsToALandingLeavesNothingToKeep(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.AddFile("mine"))
	f.Land(w, api.Squash)
	f.Sh(f.Repo, "echo more >a.txt; git commit -qa --amend -m better; git rm -q mine; git commit -qm later")

	assert.Equal(t, api.Removal{}, f.Remove(w, gittest.IfMerged))
}

func TestNoRefKeepsASecretThatWasAmendedOutOfALanding(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo mine >mine; echo KEY=1 >prod.env; git add .; git commit -qm mine")
	l := gittest.LandingOf(w, api.Squash)
	l.Request.AllowSecrets = []string{"prod.env"}
	require.NoError(t, f.TryToLand(l))
	f.Sh(f.Repo, "git rm -q prod.env; git commit -q --amend --no-edit")

	removal := f.Remove(w, gittest.IfMerged)

	assert.NotContains(t, f.Sh(f.Repo, "git rev-list --objects --all"), "prod.env")
	assert.Equal(t, "KEY=1", f.AfterExpiry(removal, `cat "$DIR"/kept/checkpoints/*/prod.env`))
}

func TestIgnoredFilesStayInTheTrashForFourteenDaysAndNeverEnterGit(t *testing.T) {
	t.Parallel()
	for _, edited := range []bool{false, true} {
		f := gittest.New(t)
		w := f.Session(`echo KEY=dummy >.env; chmod 600 .env; mkdir -p build/x logs; echo out >build/x/out; echo log >logs/a.log
			touch -t 200001010000 .env build`)
		if edited {
			f.Sh(w.Path, "echo new >logs/new.txt")
		}

		removal := f.Remove(w, api.RemoveOptions{Force: edited})

		assert.Equal(t, edited, removal.TrashRef != "")
		assert.NotContains(t, f.Sh(f.Repo, "git cat-file --batch-all-objects --batch"), "dummy")
		require.NoError(t, remove.SweepTrash(f.Trash, time.Now().Add(13*24*time.Hour)))
		assert.Equal(t, "KEY=dummy\nout\nlog", f.Sh(removal.TrashDir, "cd ignored/files; cat .env build/x/out logs/a.log"))
		require.NoError(t, remove.SweepTrash(f.Trash, time.Now().Add(15*24*time.Hour)))
		assert.NoDirExists(t, removal.TrashDir)
	}
}

func TestARepositoryInAnIgnoredFolderNeitherBlocksNorExpires(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("git init -q build/clone; git -C build/clone commit -qm precious --allow-empty; git clone -q --bare build/clone bare.log")
	assert.Equal(t, "precious\nprecious",
		f.AfterExpiry(f.Remove(w, gittest.NoOptions), "cd $DIR/kept/files; git -C build/clone log --format=%s; git -C bare.log log --format=%s"))
}

func TestTheWorktreeIsUnchangedIfAFileCannotBeMovedToTheTrash(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`echo KEY=dummy >.env; git init -q nested; mkdir -p "$TOP/data/trash/s01"; touch "$TOP/data/trash/s01/kept"`)
	before := f.Contents(w.Path, f.Trash)

	_, err := remove.Worktree(t.Context(), w, gittest.Force, f.Trash)

	f.Problem(err, "trash_failed")
	assert.Equal(t, before, f.Contents(w.Path, f.Trash))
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
			f := gittest.New(t)
			f.AddSubmodule()
			w := f.Plan("")
			assert.Contains(t, f.Create(w), "submodules are empty")
			f.Sh(w.Path, c.script)

			if c.recovery == "" {
				assert.Empty(t, f.AfterExpiry(f.Remove(w, gittest.NoOptions), `find "$TOP/data" -type f`))
				f.RequireNoTrace(w)
				return
			}
			assert.Contains(t, f.RefusedRemoval(w, gittest.NoOptions, api.CodeUnsavedWork), "submodules: vendor/lib")
			assert.Equal(t, "precious", f.AfterExpiry(f.Remove(w, gittest.Force), c.recovery))
			assert.NoDirExists(t, w.Path)
		})
	}
}

func TestForceNeverTouchesTheUsersOwnFolders(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	mine := filepath.Join(f.Dir, "mine")
	f.Sh(f.Repo, "git worktree add -qb mine ../mine; echo edit | tee a.txt .env >../mine/a.txt")
	sessions := []git.Worktree{f.InPlace(f.Repo), f.InPlace(mine)}
	for _, swap := range []string{
		`rm -rf "$W"; ln -s "$TOP/mine" "$W"`,
		`mv "$W" "$TOP/moved"; ln -s "$TOP/moved" "$W"`,
		`rm -rf "$W"; mkdir "$W"; echo mine >"$W/file"`,
		`rm -rf "$W"; git clone -q . "$W"`,
		`git worktree remove "$W"; git worktree add -qb also-mine "$W"`,
		`git worktree move "$W" "$TOP/moved-by-git"`,
	} {
		w := f.Session("")
		f.Sh(f.Repo, "W="+w.Path+"; "+swap)
		sessions = append(sessions, w)
	}
	folders := []string{mine, f.Dir + "/moved", f.Dir + "/moved-by-git", f.Dir + "/data/worktrees", f.Repo + "/.git/worktrees"}
	before := f.Contents(folders...)

	for _, w := range sessions {
		f.Remove(w, gittest.Force)
	}

	assert.Equal(t, before, f.Contents(folders...))
	assert.Equal(t, " M a.txt\n!! .env", f.Sh(f.Repo, "git status -s --ignored"))
	assert.Empty(t, f.Sh(f.Dir, "git -C moved status -s; git -C moved-by-git status -s"))
}

func TestALockedWorktreeIsRefused(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.RefusedRemoval(f.Session("git worktree lock ."), gittest.Force, "worktree_locked")
}

func TestRemovingAWorktreeWhoseFolderWasDeletedKeepsItsCommitsAndOtherWorktrees(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("git commit -qm work --allow-empty")
	other := f.Session("")
	require.NoError(t, os.RemoveAll(filepath.Dir(w.Path)))

	assert.Equal(t, api.Removal{KeptBranch: w.Branch}, f.Remove(w, gittest.NoOptions))
	assert.Equal(t, other.ID, f.Sh(f.Repo, "ls .git/worktrees"))
}

func TestFilesOutliveTheirRepository(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo precious >a.txt")
	deleted := f.Session(`rm -rf "$PWD"`)
	f.Sh(f.Repo, "rm -rf .git")

	assert.Equal(t, api.Removal{}, f.Remove(deleted, gittest.NoOptions))
	_, err := diff.Status(t.Context(), w)
	f.Problem(err, "repo_missing")
	f.RefusedRemoval(w, gittest.NoOptions, api.CodeUnsavedWork)
	f.Sh(f.Repo, "git init -q")
	assert.Equal(t, "precious", f.AfterExpiry(f.Remove(w, gittest.Force), "cat $DIR/kept/files/a.txt"))
}

func TestAWorktreeFollowsItsRepositoryOnceRepaired(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo precious >a.txt")
	f.Changed(w)
	f.Sh(f.Dir, "mv shop store; git -C store worktree repair")
	f.Repo = filepath.Join(f.Dir, "store")

	assert.Equal(t, []string{"modified a.txt"}, f.Changed(w))
	assert.Equal(t, "precious", f.AfterExpiry(f.Remove(w, gittest.Force), "git show $REF:a.txt"))
}

func TestADataFolderBehindALinkWorks(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Dir, "mkdir disk; ln -s disk data")
	w := f.Session("echo new >new.txt")

	assert.Equal(t, []string{"added new.txt"}, f.Changed(w))
	f.Remove(w, gittest.Force)
	f.RequireNoTrace(w)
}
