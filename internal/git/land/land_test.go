package land_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gittest"
)

func TestEachStrategyLandsTheSameFilesWithItsOwnHistory(t *testing.T) {
	t.Parallel()
	for strategy, history := range map[api.Strategy]string{
		api.Squash: "Land by Ada\ntheirs by Test\nfirst by Test",
		api.Merge:  "Land by Ada\nLand by Ada\none by Test\ntheirs by Test\nfirst by Test",
		api.Rebase: "Land by Ada\none by Test\ntheirs by Test\nfirst by Test",
	} {
		f := gittest.New(t)
		w := f.Session(gittest.EditLine("1", "one") + "git commit -qam one; echo staged >staged; git add staged; echo loose >loose; echo x >run.log")
		f.Sh(f.Repo, gittest.EditLine("20", "theirs")+`git commit -qam theirs; git config user.name Ada; git config user.email ada@example.com
			git config merge.ff only
			for hook in pre-commit post-merge post-checkout reference-transaction post-index-change; do
				printf '#!/bin/sh\ntouch %s; exit 1' "$TOP/hooked" >.git/hooks/$hook; chmod +x .git/hooks/$hook; done`)
		before := f.Contents(w.Path, w.CommonDir+"/worktrees", w.CommonDir+"/refs/heads/andon")

		f.Land(w, strategy)

		assert.NoFileExists(t, f.Dir+"/hooked")
		assert.Equal(t, before, f.Contents(w.Path, w.CommonDir+"/worktrees", w.CommonDir+"/refs/heads/andon"))
		assert.Equal(t, history, f.Sh(f.Repo, "git log --topo-order --format='%s by %an'"))
		assert.Equal(t, "one\ntheirs\nstaged\nloose", f.Sh(f.Repo, "git status -s --ignored; sed -n '1p;20p' a.txt; cat staged loose"))
		assert.Empty(t, f.Changed(w))
		assert.Zero(t, f.Status(w).Worktree.Ahead)
		f.RefusedLanding(gittest.LandingOf(w, strategy), api.LandEmpty)
	}
}

func TestASessionKeepsWorkingAndLandsAgain(t *testing.T) {
	t.Parallel()
	const commit = "git add .; git commit -qm rest\n"
	for name, c := range map[string]struct {
		first, second api.Strategy
		script, want  string
	}{
		"editing what landed":        {api.Merge, api.Squash, gittest.EditLine("1", "again") + gittest.EditLine("10", "again"), "again again theirs"},
		"committing what landed":     {api.Squash, api.Merge, gittest.EditLine("10", "again") + commit, "one again theirs"},
		"reverting a commit":         {api.Rebase, api.Rebase, "git checkout -q HEAD~ a.txt;" + gittest.EditLine("10", "ten") + commit, "1 ten theirs"},
		"dropping uncommitted work":  {api.Squash, api.Rebase, "git checkout -q a.txt", "one 10 theirs"},
		"merging the base":           {api.Squash, api.Merge, commit + "git merge -q main;" + gittest.EditLine("1", "again") + gittest.EditLine("20", "mine"), "again ten mine"},
		"rebasing onto the base":     {api.Squash, api.Squash, commit + "git rebase -q main;" + gittest.EditLine("1", "1") + commit, "1 ten theirs"},
		"merging only an older base": {api.Squash, api.Rebase, commit + "git merge -q older;" + gittest.EditLine("1", "again") + gittest.EditLine("20", "mine"), "again ten mine"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session(gittest.EditLine("1", "one") + "git commit -qam one;" + gittest.EditLine("10", "ten"))
			f.Sh(f.Repo, gittest.EditLine("20", "theirs")+"echo >other; git add .; git commit -qm theirs; git branch older")
			f.Land(w, c.first)
			f.Sh(f.Repo, "git rm -q other; git commit -qm later; git tag between")

			f.Sh(w.Path, c.script)
			assert.Equal(t, []string{"modified a.txt"}, f.Changed(w))
			f.Land(w, c.second)

			assert.Equal(t, c.want, f.Sh(f.Repo, "git status -s; echo $(sed -n '1p;10p;20p' a.txt)"))
			assert.Equal(t, "a.txt", f.Sh(f.Repo, "git diff --name-only between"))
			assert.NotContains(t, f.Sh(f.Repo, "git log --format=%s between.."), "one")
			assert.Empty(t, f.Changed(w))
		})
	}
}

func TestASessionThatHasMergedOnlyItsFirstLandingStartsFromItsSecond(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.EditLine("1", "one") + "git commit -qam one")
	f.Land(w, api.Squash)
	f.Sh(f.Repo, gittest.EditLine("20", "theirs")+"git commit -qam theirs; git branch older")
	f.Sh(w.Path, gittest.EditLine("1", "two")+"git commit -qam two")
	f.Land(w, api.Squash)

	f.Sh(w.Path, "git merge -q -X ours older")
	assert.Empty(t, f.Changed(w))
	f.Sh(w.Path, gittest.EditLine("1", "three"))
	f.Land(w, api.Squash)

	assert.Equal(t, "three\ntheirs", f.Sh(f.Repo, "sed -n '1p;20p' a.txt"))
}

func TestASessionThatGoesBackToAnOlderBaseRevertsNobodysCommits(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "echo >theirs; git add .; git commit -qm theirs")
	w := f.Session("echo >first")
	f.Land(w, api.Squash)

	f.Sh(w.Path, "git reset -q --hard HEAD~; echo >second")
	f.Land(w, api.Squash)

	assert.Equal(t, "A\tsecond", f.Sh(f.Repo, "git diff --name-status HEAD~"))
}

func TestAConflictThatTheAgentResolvedLandsByEveryStrategy(t *testing.T) {
	t.Parallel()
	for _, strategy := range gittest.Strategies {
		f := gittest.New(t)
		w := f.Session("echo >new.txt; git add .; git commit -qm clean;" + gittest.EditLine("1", "mine") + "git commit -qam clashing")
		f.Sh(f.Repo, gittest.EditLine("1", "theirs")+"git commit -qam theirs")
		assert.Equal(t, []string{"a.txt"}, f.RefusedLanding(gittest.LandingOf(w, strategy), api.LandConflict).Paths)

		f.Sh(w.Path, "! git merge -q main")
		assert.Contains(t, f.RefusedLanding(gittest.LandingOf(w, strategy), api.LandConflict).Cause, "half-done merge")
		f.Sh(w.Path, "git checkout -q --ours a.txt;"+gittest.EditLine("1", "both")+"git commit -qam resolved")
		f.Land(w, strategy)

		assert.Equal(t, "both", f.Sh(f.Repo, "git status -s; head -1 a.txt"))
		if strategy == api.Rebase {
			assert.Equal(t, "clashing\nclean\ntheirs\nfirst", f.Sh(f.Repo, "git log --format=%s"))
		}
	}
}

func TestConflictsLeftByAStashAreNotTaken(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.EditLine("1", "one") + "git stash -q;" + gittest.EditLine("1", "two") + "git commit -qam two; ! git stash pop")

	assert.Equal(t, []string{"a.txt"}, f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandConflict).Paths)
}

func TestARebaseKeepsCommitsThatAreOnTheBaseAlready(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.EditLine("1", "one") + "git commit -qam one")

	f.Land(w, api.Rebase)

	assert.Equal(t, f.Sh(w.Path, "git rev-parse HEAD"), f.Sh(f.Repo, "git rev-parse HEAD"))
	assert.Empty(t, f.Changed(w))
}

func TestTakenWorkSurvivesAChangeOfTheFilesAndAGC(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo work >new.txt")
	l := gittest.LandingOf(w, api.Squash)
	l.Request.Tree = f.Diff(w, "").Tree
	require.NoError(t, l.Take(f.Context()))

	f.Sh(w.Path, "rm new.txt; git reflog expire --expire=now --all; git gc -q --prune=now")

	work, err := l.Taken(f.Context())
	require.NoError(t, err)
	assert.Equal(t, "work", f.Sh(f.Repo, "git show "+work+":new.txt"))
	require.ErrorContains(t, l.Take(f.Context()), "changed since it was reviewed")
	assert.Empty(t, f.Sh(f.Repo, "git for-each-ref refs/andon"), "a second try that fails leaves nothing to land")
}

func TestWorkThatLandedOnAnotherBranchCanStillLandOnTheBase(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "git branch release")
	w := f.Session("echo work >new.txt")
	l := gittest.LandingOf(w, api.Squash)
	for _, into := range []string{"absent", "main~1", "-x y", w.Branch} {
		l.Request.Into = into
		assert.Contains(t, f.Problem(f.TryToLand(l), "bad_base").Detail, into)
	}

	l.Request.Into = "release"
	require.NoError(t, f.TryToLand(l))
	assert.Equal(t, []string{"added new.txt"}, f.Changed(w))
	assert.NoFileExists(t, f.Repo+"/new.txt")
	f.Land(w, api.Squash)

	assert.Equal(t, "work\nwork", f.Sh(f.Repo, "git show release:new.txt main:new.txt"))
}

func TestLandingMakesTheLocalBranchOfARemoteBase(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "git branch feature")
	f.AddRemote()
	f.Sh(f.Repo, "git branch -qD feature")
	w := f.Plan("origin/feature")
	f.Create(w)
	f.Sh(w.Path, "echo work >new.txt")
	l := gittest.LandingOf(w, api.Squash)
	l.Request.Into = w.Base

	require.NoError(t, f.TryToLand(l))

	assert.Equal(t, "Land\nfirst", f.Sh(f.Repo, "git log --format=%s feature"))
}

func TestOnlyWorkThatIsStillLandedIsRemovedWithoutForce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ after, refusal string }{
		"as it was":         {},
		"committed":         {after: "git add .; git commit -qm rest"},
		"merged":            {after: "git add .; git commit -qm rest; git merge -q main"},
		"edited":            {after: "echo more >>loose", refusal: api.CodeUnsavedWork},
		"staged apart":      {after: "echo more >loose; git add loose; echo loose >loose", refusal: api.CodeUnsavedWork},
		"with a new commit": {after: "echo more >>loose; git add .; git commit -qm more", refusal: api.CodeNotMerged},
		"undone":            {after: `git -C "$REPO" reset -q --hard HEAD~`, refusal: api.CodeNotMerged},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session(gittest.EditLine("1", "one") + "git commit -qam one; echo loose >loose")
			f.Land(w, api.Squash)
			f.Sh(w.Path, c.after)

			if c.refusal != "" {
				f.RefusedRemoval(w, gittest.IfMerged, c.refusal)
				return
			}
			assert.Equal(t, api.Removal{}, f.Remove(w, gittest.IfMerged))
			f.RequireNoTrace(w)
			assert.Empty(t, f.Sh(f.Repo, "git for-each-ref refs/andon"))
		})
	}
}

func TestWorkWhoseLandingWasUndoneShowsAndLandsAgain(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo work >new.txt")
	f.Land(w, api.Squash)
	require.Empty(t, f.Changed(w))

	f.Sh(f.Repo, "git reset -q --hard HEAD~")

	assert.Equal(t, []string{"added new.txt"}, f.Changed(w))
	f.Land(w, api.Squash)
	assert.FileExists(t, f.Repo+"/new.txt")
}

func TestARemadeWorktreeDoesNotRevertWhatLandedUncommitted(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.EditLine("1", "one") + "echo new >new.txt; rm src/b.txt")
	f.Land(w, api.Squash)
	require.NoError(t, os.RemoveAll(w.Path))

	_, err := create.Restore(t.Context(), w, nil)
	require.NoError(t, err)
	f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandEmpty)
}

func TestANestedRepositoryDoesNotLandAsAnEmptyFolder(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("git init -q vendored; echo code >vendored/file")
	assert.Equal(t, []string{"vendored/"}, f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandError).Paths)
}
