package git_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

// follow checks that err gives some advice, and runs a script in dir as the user who takes it.
// In the script, QUOTED stands for the first command that the advice quotes, and $W for the worktree.
func (f *fixture) follow(err error, advice string, w git.Worktree, dir, script string) {
	f.Helper()
	require.ErrorContains(f, err, advice)
	if strings.Contains(script, "QUOTED") {
		hint := api.AsProblem(err).Hint
		if hint == "" {
			hint = err.Error()
		}
		quoted := quotedCommand.FindStringSubmatch(hint)
		require.NotNil(f, quoted, hint)
		script = strings.ReplaceAll(script, "QUOTED", quoted[1])
	}
	f.sh(dir, "W='"+w.Path+"'\n"+script)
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
			f := newFixtureAt(t, "my shop")
			w := f.session(add("committed") + "echo loose >loose")
			f.save(w)
			f.sh(f.repo, "W='"+w.Path+"'\n"+c.damage)

			_, err := w.Restore(t.Context(), nil)
			f.follow(err, c.advice, w, f.dir, c.fix)

			_, err = w.Restore(t.Context(), nil)
			require.NoError(t, err)
			assert.Equal(t, []string{"added committed", "added loose"}, f.changed(w))
		})
	}
}

func TestASessionWithNoFolderBranchOrCheckpointGoesOnFromTheCommitThatIsChosen(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(add("committed") + "git tag COMMIT")
	f.sh(f.repo, "git worktree remove "+w.Path+"; git branch -qD "+w.Branch)

	_, err := w.Restore(t.Context(), nil)
	f.follow(err, "to choose where it goes on", w, f.repo, "QUOTED")

	_, err = w.Restore(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"added committed"}, f.changed(w))
}

func TestASessionInTheUsersOwnFolderGoesOnOnceThatIsPutBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.inPlace(f.repo)
	f.sh(f.dir, "echo loose >shop/loose; mv shop store")

	_, err := w.Restore(t.Context(), nil)
	f.follow(err, "put the folder back", w, f.dir, "mv store shop")

	_, err = w.Restore(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"added loose"}, f.changed(w))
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
			recovery: "git show main:a.txt", first: ifMerged, second: ifMerged,
		},
		"not merged, and removed by its id": {script: commit, advice: "by its id, which keeps the branch", recovery: onBranch, first: ifMerged},
		"no repository to compare with": {
			script: commit + `rm -rf "$PWD"; cd "$TOP"; mv "$REPO/.git" moved.git`, advice: "remove this session by its id",
			recovery: `GIT_DIR="$TOP/moved.git" ` + onBranch, first: ifMerged,
		},
		"a file that the trash can't take": {
			script: commit + `echo KEY=1 >.env; mkdir -p "$TOP/data/trash/s01"; touch "$TOP/data/trash/s01/ignored"`,
			advice: "move or delete it yourself", fix: `mv "$W/.env" "$TOP"`, recovery: onBranch,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixtureAt(t, "my shop")
			w := f.session(c.script)

			_, err := w.Remove(t.Context(), c.first, f.trash)
			f.follow(err, c.advice, w, f.dir, c.fix)

			f.remove(w, c.second)
			assert.NoDirExists(t, w.Path)
			assert.Equal(t, "precious", f.sh(f.repo, c.recovery))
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
			f := newFixture(t)
			f.sh(f.repo, c.damage)

			_, err := git.Plan(t.Context(), f.request(c.base))
			if c.base == "" {
				require.ErrorContains(t, err, "start the session without a worktree")
				_, _, inPlaceErr := git.InPlace(t.Context(), f.repo, f.request("").Scratch)
				require.NoError(t, inPlaceErr)
			}
			f.follow(err, c.advice, git.Worktree{}, f.repo, c.fix)

			w := f.plan(c.nextBase)
			f.create(w)
			assert.FileExists(t, filepath.Join(w.Path, "a.txt"))
		})
	}
}

func TestANewSessionGetsAnotherNameWhenItsBranchWasTaken(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.plan("")
	f.sh(f.repo, "git branch "+w.Branch)

	_, err := w.Create(t.Context(), nil)
	require.ErrorContains(t, err, "start a new session")

	assert.NotEqual(t, w.Branch, f.session("").Branch)
}

func TestFollowingTheHintsAboutAGitURLGivesABase(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	clone := func() (string, error) {
		return git.Clone(t.Context(), f.dir+"/data/clones", "file://"+f.dir+"/origin.git")
	}

	_, err := clone()
	f.follow(err, "check the URL", git.Worktree{}, f.dir, "git init -q --bare -b unborn origin.git")
	_, err = clone()
	f.follow(err, "push a first commit", git.Worktree{}, f.repo, "git push -q ../origin.git main:trunk")
	f.repo, err = clone()
	require.NoError(t, err)
	_, err = git.BaseIn(t.Context(), f.repo, "")
	require.ErrorContains(t, err, "name a branch as the base")
	assert.NotContains(t, err.Error(), "first commit", "it has one")

	base, err := git.BaseIn(t.Context(), f.repo, "trunk")
	require.NoError(t, err)
	assert.Equal(t, "trunk", f.plan(base).Base)
}

func TestTheCommandInTheSubmoduleNoticeFillsThem(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addSubmodule()
	w := f.plan("")

	notice := f.create(w)

	assert.Equal(t, "lib", f.sh(w.Path, quotedCommand.FindStringSubmatch(notice)[1]+" >/dev/null; cat vendor/lib/lib.txt"))
	assert.Empty(t, f.changed(w))
}

func TestTheCommandInTheLFSNoticeReplacesThePointers(t *testing.T) {
	f := newFixture(t)
	f.sh(f.repo, `git lfs install --local; git lfs track '*.bin'; echo large >x.bin; git add .; git commit -qm large; git lfs uninstall --local`)
	f.addRemote()
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	onlyGit := t.TempDir()
	require.NoError(t, os.Symlink(program, filepath.Join(onlyGit, "git")))
	path := os.Getenv("PATH")
	t.Setenv("PATH", onlyGit)
	w := f.plan("")
	notice := f.create(w)
	t.Setenv("PATH", path)

	f.sh(w.Path, quotedCommand.FindStringSubmatch(notice)[1])

	assert.Equal(t, "large", f.sh(w.Path, "cat x.bin"))
	assert.Empty(t, f.changed(w))
}

func TestCheckpointsGoOnOnceTheFilesThatAreTooMuchAreIgnored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(fmt.Sprintf("echo work >work; for n in $(seq %d); do dd if=/dev/null bs=1 seek=%d of=$n.dat 2>/dev/null; done",
		api.MaxCheckpoint/api.MaxCheckpointFile+1, api.MaxCheckpointFile))

	_, err := w.Save(t.Context())
	f.follow(err, "in .gitignore", w, w.Path, "echo '*.dat' >>.gitignore")

	assert.Equal(t, "work", f.sh(f.repo, "git show "+f.save(w).Commit+":work"))
}

func TestFollowingTheHintOfARefusedRewindLetsItRunAndBeUndone(t *testing.T) {
	t.Parallel()
	var (
		merged      = inRepo(edit("1", "theirs")+"git commit -qam theirs") + "git merge -q main\n"
		stagedApart = merged + edit("1", "staged") + "git add a.txt\n" + edit("1", "mine")
		halfMerged  = edit("1", "mine") + "git commit -qam mine\n" + inRepo(edit("1", "theirs")+"git commit -qam theirs") + "! git merge -q main"
	)
	for name, c := range map[string]struct{ script, advice, fix string }{
		"committing what is staged": {stagedApart, "commit or unstage it", "git commit -qm staged"},
		"unstaging it":              {stagedApart, "commit or unstage it", "git restore --staged a.txt"},
		"aborting a merge":          {halfMerged, "finish or abort it", "git merge --abort"},
		"finishing a merge":         {halfMerged, "finish or abort it", "git checkout -q --ours a.txt; git commit -qam merged"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.session("")
			start := f.checkpoint(w)
			f.sh(w.Path, c.script)

			err := w.CheckRewind(t.Context(), start.Commit)
			if err == nil {
				_, err = w.PlanWorkRewind(t.Context(), f.checkpoint(w), start)
			}
			f.follow(err, c.advice, w, w.Path, c.fix)

			require.NoError(t, w.CheckRewind(t.Context(), start.Commit))
			undo := f.rewindWork(w, start)
			assert.Equal(t, "1", f.sh(w.Path, "head -1 a.txt"))
			f.rewindWork(w, undo)
			assert.Equal(t, "mine", f.sh(w.Path, "head -1 a.txt"))
		})
	}
}

func TestAPathAsTheWholeDiffListsItOpens(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo new >src/new")

	_, err := w.Diff(t.Context(), "new")
	require.ErrorContains(t, err, "as the whole diff lists it")

	assert.Contains(t, f.diff(w, f.diff(w, "").Files[0].Path).Files[0].Patch, "+new")
}
