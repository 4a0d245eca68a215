package git_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/clone"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gittest"
	"github.com/andon/andon/internal/git/land"
	"github.com/andon/andon/internal/git/remove"
)

func TestWorkThatChangedSinceItWasReviewedLandsAfterAnotherReview(t *testing.T) {
	t.Parallel()
	reviews := map[string]func(*gittest.Fixture, *land.Landing){
		"a preview": func(f *gittest.Fixture, l *land.Landing) { l.Request.Preview = f.Preview(*l).Token },
		"a diff":    func(f *gittest.Fixture, l *land.Landing) { l.Request.Tree = f.Diff(l.Worktree, "").Tree },
	}
	changes := map[string]string{
		"the work changed":   "echo late >late",
		"the base went back": `git -C "$REPO" reset -q --hard HEAD~`,
	}
	for reviewName, review := range reviews {
		for changeName, change := range changes {
			t.Run(reviewName+", and "+changeName, func(t *testing.T) {
				t.Parallel()
				f := gittest.New(t)
				w := f.Session("echo first >first")
				f.Land(w, api.Squash)
				f.Sh(w.Path, "echo second >second")
				l := gittest.LandingOf(w, api.Squash)
				review(f, &l)
				f.Sh(w.Path, change)
				assert.Regexp(t, "Look at (it|the diff) again", f.RefusedLanding(l, api.LandChanged).Cause)

				review(f, &l)
				require.NoError(t, f.TryToLand(l))

				assert.Equal(t, "second", f.Sh(f.Repo, "git show main:second"))
			})
		}
	}
}

func TestFollowingTheHintOfARefusedResumeBringsTheWorkBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ damage, advice, fix string }{
		"a folder in its place": {`rm -rf "$W"; mkdir "$W"`, "move it out of the way", `mv "$W" "$TOP/aside"`},
		"a link in its place":   {`rm -rf "$W"; ln -s "$REPO" "$W"`, "move it out of the way", `mv "$W" "$TOP/aside"`},
		"another worktree in its place": {
			`git worktree remove --force "$W"; git worktree add -qb mine "$W"; echo mine >"$W/mine"`,
			"move it out of the way", `QUOTED; test -f "$W.aside/mine"; git -C "$W.aside" status`,
		},
		"its .git file deleted": {`rm "$W/.git"`, "move it out of the way", `mv "$W" "$TOP/aside"`},
		"a moved worktree":      {`git worktree move "$W" "$TOP/my work"`, "move it back", "QUOTED"},
		"a moved repository":    {`mv "$REPO" "$TOP/store"`, "if it has moved", `cd store; QUOTED`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.NewAt(t, "my shop")
			w := f.Session(gittest.AddFile("committed") + "echo loose >loose")
			f.Save(w)
			f.Sh(f.Repo, "W='"+w.Path+"'\n"+c.damage)

			_, err := create.Restore(t.Context(), w, nil)
			f.FollowHint(err, c.advice, w, f.Dir, c.fix)

			_, err = create.Restore(t.Context(), w, nil)
			require.NoError(t, err)
			assert.Equal(t, []string{"added committed", "added loose"}, f.Changed(w))
		})
	}
}

func TestASessionWithNoFolderBranchOrCheckpointResumesFromAChosenCommit(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.AddFile("committed") + "git tag COMMIT")
	f.Sh(f.Repo, "git worktree remove "+w.Path+"; git branch -qD "+w.Branch)

	_, err := create.Restore(t.Context(), w, nil)
	f.FollowHint(err, "to choose where it goes on", w, f.Repo, "QUOTED")

	_, err = create.Restore(t.Context(), w, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"added committed"}, f.Changed(w))
}

func TestASessionInTheUsersOwnFolderResumesOnceTheFolderIsPutBack(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.InPlace(f.Repo)
	f.Sh(f.Dir, "echo loose >shop/loose; mv shop store")

	_, err := create.Restore(t.Context(), w, nil)
	f.FollowHint(err, "put the folder back", w, f.Dir, "mv store shop")

	_, err = create.Restore(t.Context(), w, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"added loose"}, f.Changed(w))
}

func TestFollowingTheHintOfARefusedRemovalRemovesTheSessionAndKeepsItsWork(t *testing.T) {
	t.Parallel()
	const (
		edit     = "echo precious >a.txt\n"
		commit   = edit + "git commit -qam precious\n"
		onBranch = "git show andon/fix-the-cart-s01:a.txt"
	)
	for name, c := range map[string]struct {
		script, advice, fix, recovery string
		first, second                 api.RemoveOptions
	}{
		"an edit": {script: edit, advice: "commit the work to a branch", fix: `git -C "$W" commit -qam work`, recovery: onBranch},
		"a detached HEAD": {
			script: "git checkout -q --detach\n" + commit, advice: "commit the work to a branch",
			fix: `git -C "$W" branch rescued`, recovery: "git show rescued:a.txt",
		},
		"a lock":                     {script: commit + "git worktree lock .", advice: "unlock", fix: "QUOTED", recovery: onBranch},
		"a lock on a deleted folder": {script: commit + `git worktree lock .; rm -rf "$PWD"`, advice: "unlock", fix: "QUOTED", recovery: onBranch},
		"not merged, and merged": {
			script: commit, advice: "merge them first", fix: `git -C "$REPO" merge -q andon/fix-the-cart-s01`,
			recovery: "git show main:a.txt", first: gittest.IfMerged, second: gittest.IfMerged,
		},
		"not merged, and removed by its id": {script: commit, advice: "by its id, which keeps the branch", recovery: onBranch, first: gittest.IfMerged},
		"no repository to compare with": {
			script: commit + `rm -rf "$PWD"; cd "$TOP"; mv "$REPO/.git" moved.git`, advice: "remove this session by its id",
			recovery: `GIT_DIR="$TOP/moved.git" ` + onBranch, first: gittest.IfMerged,
		},
		"a file that the trash can't take": {
			script: commit + `echo KEY=1 >.env; mkdir -p "$TOP/data/trash/s01"; touch "$TOP/data/trash/s01/ignored"`,
			advice: "move or delete it yourself", fix: `mv "$W/.env" "$TOP"`, recovery: onBranch,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.NewAt(t, "my shop")
			w := f.Session(c.script)

			_, err := remove.Worktree(t.Context(), w, c.first, f.Trash)
			f.FollowHint(err, c.advice, w, f.Dir, c.fix)

			f.Remove(w, c.second)
			assert.NoDirExists(t, w.Path)
			assert.Equal(t, "precious", f.Sh(f.Repo, c.recovery))
		})
	}
}

func TestFollowingTheHintOfARefusedStartGivesAWorktree(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ damage, base, advice, fix, nextBase string }{
		"no repository":     {"rm -rf .git", "", "and commit something", "QUOTED; git add .; git commit -qm first", ""},
		"no commits":        {"rm -rf .git; git init -q", "", "commit something first", "git add .; git commit -qm first", ""},
		"a broken checkout": {"cp .git/config ..; echo [ >>.git/config", "", "where `git status` works", "cp ../config .git; QUOTED", ""},
		"a remote's branch": {
			"git update-ref refs/remotes/origin/next HEAD", "next", "written as origin/NAME", "QUOTED | grep -q origin/next", "origin/next",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.Sh(f.Repo, c.damage)

			_, err := git.Plan(t.Context(), f.Request(c.base))
			if c.base == "" {
				require.ErrorContains(t, err, "start the session without a worktree")
				_, _, inPlaceErr := git.InPlace(t.Context(), f.Repo, f.Request("").Scratch)
				require.NoError(t, inPlaceErr)
			}
			f.FollowHint(err, c.advice, git.Worktree{}, f.Repo, c.fix)

			w := f.Plan(c.nextBase)
			f.Create(w)
			assert.FileExists(t, filepath.Join(w.Path, "a.txt"))
		})
	}
}

func TestANewSessionGetsAnotherNameWhenItsBranchWasTaken(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Plan("")
	f.Sh(f.Repo, "git branch "+w.Branch)

	_, err := create.Worktree(t.Context(), w, nil)
	require.ErrorContains(t, err, "start a new session")

	assert.NotEqual(t, w.Branch, f.Session("").Branch)
}

func TestFollowingTheHintsAboutAGitURLGivesABase(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	ensure := func() (string, error) {
		return clone.Ensure(t.Context(), f.Dir+"/data/clones", "file://"+f.Dir+"/origin.git")
	}

	_, err := ensure()
	f.FollowHint(err, "check the URL", git.Worktree{}, f.Dir, "git init -q --bare -b unborn origin.git")
	_, err = ensure()
	f.FollowHint(err, "push a first commit", git.Worktree{}, f.Repo, "git push -q ../origin.git main:trunk")
	f.Repo, err = ensure()
	require.NoError(t, err)
	_, err = clone.BaseIn(t.Context(), f.Repo, "")
	require.ErrorContains(t, err, "name a branch as the base")
	assert.NotContains(t, err.Error(), "first commit", "it has one")

	base, err := clone.BaseIn(t.Context(), f.Repo, "trunk")
	require.NoError(t, err)
	assert.Equal(t, "trunk", f.Plan(base).Base)
}

func TestTheCommandInTheSubmoduleNoticeFillsThem(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.AddSubmodule()
	w := f.Plan("")

	notice := f.Create(w)

	assert.Equal(t, "lib", f.Sh(w.Path, gittest.QuotedCommand.FindStringSubmatch(notice)[1]+" >/dev/null; cat vendor/lib/lib.txt"))
	assert.Empty(t, f.Changed(w))
}

func TestTheCommandInTheLFSNoticeReplacesThePointers(t *testing.T) {
	f := gittest.New(t)
	f.Sh(f.Repo, `git lfs install --local; git lfs track '*.bin'; echo large >x.bin; git add .; git commit -qm large; git lfs uninstall --local`)
	f.AddRemote()
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	onlyGit := t.TempDir()
	require.NoError(t, os.Symlink(program, filepath.Join(onlyGit, "git")))
	path := os.Getenv("PATH")
	t.Setenv("PATH", onlyGit)
	w := f.Plan("")
	notice := f.Create(w)
	t.Setenv("PATH", path)

	f.Sh(w.Path, gittest.QuotedCommand.FindStringSubmatch(notice)[1])

	assert.Equal(t, "large", f.Sh(w.Path, "cat x.bin"))
	assert.Empty(t, f.Changed(w))
}

func TestCheckpointsWorkAgainOnceTheOversizedFilesAreIgnored(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(fmt.Sprintf("echo work >work; for n in $(seq %d); do dd if=/dev/null bs=1 seek=%d of=$n.dat 2>/dev/null; done",
		api.MaxCheckpoint/api.MaxCheckpointFile+1, api.MaxCheckpointFile))

	_, err := checkpoint.Save(t.Context(), w)
	f.FollowHint(err, "in .gitignore", w, w.Path, "echo '*.dat' >>.gitignore")

	assert.Equal(t, "work", f.Sh(f.Repo, "git show "+f.Save(w).Commit+":work"))
}

func TestFollowingTheHintOfARefusedRewindLetsItRunAndBeUndone(t *testing.T) {
	t.Parallel()
	var (
		merged      = gittest.InUserRepo(gittest.EditLine("1", "theirs")+"git commit -qam theirs") + "git merge -q main\n"
		stagedApart = merged + gittest.EditLine("1", "staged") + "git add a.txt\n" + gittest.EditLine("1", "mine")
		halfMerged  = gittest.EditLine("1", "mine") + "git commit -qam mine\n" + gittest.InUserRepo(gittest.EditLine("1", "theirs")+"git commit -qam theirs") + "! git merge -q main"
	)
	for name, c := range map[string]struct{ script, advice, fix string }{
		"committing what is staged": {stagedApart, "commit or unstage it", "git commit -qm staged"},
		"unstaging it":              {stagedApart, "commit or unstage it", "git restore --staged a.txt"},
		"aborting a merge":          {halfMerged, "finish or abort it", "git merge --abort"},
		"finishing a merge":         {halfMerged, "finish or abort it", "git checkout -q --ours a.txt; git commit -qam merged"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session("")
			start := f.Save(w)
			f.Sh(w.Path, c.script)

			err := checkpoint.CheckRewind(t.Context(), w, start.Commit)
			if err == nil {
				_, err = checkpoint.PlanBranchRewind(t.Context(), w, f.Save(w), start)
			}
			f.FollowHint(err, c.advice, w, w.Path, c.fix)

			require.NoError(t, checkpoint.CheckRewind(t.Context(), w, start.Commit))
			undo := f.RewindWork(w, start)
			assert.Equal(t, "1", f.Sh(w.Path, "head -1 a.txt"))
			f.RewindWork(w, undo)
			assert.Equal(t, "mine", f.Sh(w.Path, "head -1 a.txt"))
		})
	}
}

func TestAPathFromTheWholeDiffCanBeRequestedAlone(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo new >src/new")

	_, err := diff.Current(t.Context(), w, "new")
	require.ErrorContains(t, err, "as the whole diff lists it")

	assert.Contains(t, f.Diff(w, f.Diff(w, "").Files[0].Path).Files[0].Patch, "+new")
}
