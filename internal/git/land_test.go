package git_test

import (
	"crypto/rand"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

var strategies = []api.Strategy{api.Squash, api.Merge, api.Rebase}

func landingOf(w git.Worktree, strategy api.Strategy) git.Landing {
	request := api.NewLanding{Strategy: strategy, Into: "main", Message: "Land"}
	return git.Landing{Worktree: w, Request: api.LandRequested{ID: rand.Text(), NewLanding: request}}
}

func (f *fixture) candidate(l git.Landing) (c git.Candidate, _ error) {
	if err := l.Take(f.Context()); err != nil {
		return c, err
	}
	work, err := l.Taken(f.Context())
	require.NoError(f, err)
	return l.Merge(f.Context(), work)
}

func (f *fixture) tryToLand(l git.Landing) error {
	defer func() { require.NoError(f, l.Clear(f.Context())) }()
	c, err := f.candidate(l)
	if err != nil {
		return err
	}
	return l.Move(f.Context(), c)
}

func (f *fixture) land(w git.Worktree, strategy api.Strategy) {
	f.Helper()
	require.NoError(f, f.tryToLand(landingOf(w, strategy)))
}

// refusedLanding checks that a landing fails for a reason, and leaves every branch as it was.
func (f *fixture) refusedLanding(l git.Landing, reason api.LandFailure) git.Refusal {
	f.Helper()
	before := f.sh(f.repo, "git for-each-ref")
	var refusal *git.Refusal
	require.ErrorAs(f, f.tryToLand(l), &refusal)
	require.Equal(f, reason, refusal.Reason, refusal.Cause)
	require.Equal(f, before, f.sh(f.repo, "git for-each-ref"))
	return *refusal
}

// edit replaces one line of a.txt.
func edit(line, text string) string {
	return "sed '" + line + "s/.*/" + text + "/' a.txt >new; mv new a.txt\n"
}

func TestEachStrategyLandsTheSameFilesWithItsOwnHistory(t *testing.T) {
	t.Parallel()
	for strategy, history := range map[api.Strategy]string{
		api.Squash: "Land by Ada\ntheirs by Test\nfirst by Test",
		api.Merge:  "Land by Ada\nLand by Ada\none by Test\ntheirs by Test\nfirst by Test",
		api.Rebase: "Land by Ada\none by Test\ntheirs by Test\nfirst by Test",
	} {
		f := newFixture(t)
		w := f.session(edit("1", "one") + "git commit -qam one; echo staged >staged; git add staged; echo loose >loose; echo x >run.log")
		f.sh(f.repo, edit("20", "theirs")+`git commit -qam theirs; git config user.name Ada; git config user.email ada@example.com
			git config merge.ff only
			for hook in pre-commit post-merge post-checkout reference-transaction post-index-change; do
				printf '#!/bin/sh\ntouch %s; exit 1' "$TOP/hooked" >.git/hooks/$hook; chmod +x .git/hooks/$hook; done`)
		before := f.contents(w.Path, w.CommonDir+"/worktrees", w.CommonDir+"/refs/heads/andon")

		f.land(w, strategy)

		assert.NoFileExists(t, f.dir+"/hooked")
		assert.Equal(t, before, f.contents(w.Path, w.CommonDir+"/worktrees", w.CommonDir+"/refs/heads/andon"))
		assert.Equal(t, history, f.sh(f.repo, "git log --topo-order --format='%s by %an'"))
		assert.Equal(t, "one\ntheirs\nstaged\nloose", f.sh(f.repo, "git status -s --ignored; sed -n '1p;20p' a.txt; cat staged loose"))
		assert.Empty(t, f.changed(w))
		assert.Zero(t, f.status(w).Worktree.Ahead)
		f.refusedLanding(landingOf(w, strategy), api.LandEmpty)
	}
}

func TestASessionWorksOnAndLandsAgain(t *testing.T) {
	t.Parallel()
	const commit = "git add .; git commit -qm rest\n"
	for name, c := range map[string]struct {
		first, second api.Strategy
		script, want  string
	}{
		"editing what landed":        {api.Merge, api.Squash, edit("1", "again") + edit("10", "again"), "again again theirs"},
		"committing what landed":     {api.Squash, api.Merge, edit("10", "again") + commit, "one again theirs"},
		"reverting a commit":         {api.Rebase, api.Rebase, "git checkout -q HEAD~ a.txt;" + edit("10", "ten") + commit, "1 ten theirs"},
		"dropping uncommitted work":  {api.Squash, api.Rebase, "git checkout -q a.txt", "one 10 theirs"},
		"merging the base":           {api.Squash, api.Merge, commit + "git merge -q main;" + edit("1", "again") + edit("20", "mine"), "again ten mine"},
		"rebasing onto the base":     {api.Squash, api.Squash, commit + "git rebase -q main;" + edit("1", "1") + commit, "1 ten theirs"},
		"merging only an older base": {api.Squash, api.Rebase, commit + "git merge -q older;" + edit("1", "again") + edit("20", "mine"), "again ten mine"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.session(edit("1", "one") + "git commit -qam one;" + edit("10", "ten"))
			f.sh(f.repo, edit("20", "theirs")+"echo >other; git add .; git commit -qm theirs; git branch older")
			f.land(w, c.first)
			f.sh(f.repo, "git rm -q other; git commit -qm later; git tag between")

			f.sh(w.Path, c.script)
			assert.Equal(t, []string{"modified a.txt"}, f.changed(w))
			f.land(w, c.second)

			assert.Equal(t, c.want, f.sh(f.repo, "git status -s; echo $(sed -n '1p;10p;20p' a.txt)"))
			assert.Equal(t, "a.txt", f.sh(f.repo, "git diff --name-only between"))
			assert.NotContains(t, f.sh(f.repo, "git log --format=%s between.."), "one")
			assert.Empty(t, f.changed(w))
		})
	}
}

func TestASessionThatHasMergedOnlyItsFirstLandingStartsFromItsSecond(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(edit("1", "one") + "git commit -qam one")
	f.land(w, api.Squash)
	f.sh(f.repo, edit("20", "theirs")+"git commit -qam theirs; git branch older")
	f.sh(w.Path, edit("1", "two")+"git commit -qam two")
	f.land(w, api.Squash)

	f.sh(w.Path, "git merge -q -X ours older")
	assert.Empty(t, f.changed(w))
	f.sh(w.Path, edit("1", "three"))
	f.land(w, api.Squash)

	assert.Equal(t, "three\ntheirs", f.sh(f.repo, "sed -n '1p;20p' a.txt"))
}

func TestASessionThatGoesBackToAnOlderBaseRevertsNobodysCommits(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "echo >theirs; git add .; git commit -qm theirs")
	w := f.session("echo >first")
	f.land(w, api.Squash)

	f.sh(w.Path, "git reset -q --hard HEAD~; echo >second")
	f.land(w, api.Squash)

	assert.Equal(t, "A\tsecond", f.sh(f.repo, "git diff --name-status HEAD~"))
}

func TestAConflictThatTheAgentResolvedLandsByEveryStrategy(t *testing.T) {
	t.Parallel()
	for _, strategy := range strategies {
		f := newFixture(t)
		w := f.session("echo >new.txt; git add .; git commit -qm clean;" + edit("1", "mine") + "git commit -qam clashing")
		f.sh(f.repo, edit("1", "theirs")+"git commit -qam theirs")
		assert.Equal(t, []string{"a.txt"}, f.refusedLanding(landingOf(w, strategy), api.LandConflict).Paths)

		f.sh(w.Path, "! git merge -q main")
		assert.Contains(t, f.refusedLanding(landingOf(w, strategy), api.LandConflict).Cause, "half-done merge")
		f.sh(w.Path, "git checkout -q --ours a.txt;"+edit("1", "both")+"git commit -qam resolved")
		f.land(w, strategy)

		assert.Equal(t, "both", f.sh(f.repo, "git status -s; head -1 a.txt"))
		if strategy == api.Rebase {
			assert.Equal(t, "clashing\nclean\ntheirs\nfirst", f.sh(f.repo, "git log --format=%s"))
		}
	}
}

func TestConflictsLeftByAStashAreNotTaken(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(edit("1", "one") + "git stash -q;" + edit("1", "two") + "git commit -qam two; ! git stash pop")

	assert.Equal(t, []string{"a.txt"}, f.refusedLanding(landingOf(w, api.Squash), api.LandConflict).Paths)
}

func TestARebaseKeepsCommitsThatAreOnTheBaseAlready(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(edit("1", "one") + "git commit -qam one")

	f.land(w, api.Rebase)

	assert.Equal(t, f.sh(w.Path, "git rev-parse HEAD"), f.sh(f.repo, "git rev-parse HEAD"))
	assert.Empty(t, f.changed(w))
}

func TestTakenWorkOutlastsItsWorktreeAndAGC(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo work >new.txt")
	l := landingOf(w, api.Squash)
	l.Request.Tree = f.diff(w, "").Tree
	require.NoError(t, l.Take(f.Context()))

	f.sh(w.Path, "rm new.txt; git reflog expire --expire=now --all; git gc -q --prune=now")

	work, err := l.Taken(f.Context())
	require.NoError(t, err)
	assert.Equal(t, "work", f.sh(f.repo, "git show "+work+":new.txt"))
	require.ErrorContains(t, l.Take(f.Context()), "changed since it was reviewed")
	assert.Empty(t, f.sh(f.repo, "git for-each-ref refs/andon"), "a second try that fails leaves nothing to land")
}

func TestLandingIntoAnotherBranchLeavesTheBaseToLandOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "git branch release")
	w := f.session("echo work >new.txt")
	l := landingOf(w, api.Squash)
	for _, into := range []string{"absent", "main~1", "-x y", w.Branch} {
		l.Request.Into = into
		assert.Contains(t, f.problem(f.tryToLand(l), "bad_base").Detail, into)
	}

	l.Request.Into = "release"
	require.NoError(t, f.tryToLand(l))
	assert.Equal(t, []string{"added new.txt"}, f.changed(w))
	assert.NoFileExists(t, f.repo+"/new.txt")
	f.land(w, api.Squash)

	assert.Equal(t, "work\nwork", f.sh(f.repo, "git show release:new.txt main:new.txt"))
}

func TestLandingMakesTheLocalBranchOfARemoteBase(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "git branch feature")
	f.addRemote()
	f.sh(f.repo, "git branch -qD feature")
	w := f.plan("origin/feature")
	f.create(w)
	f.sh(w.Path, "echo work >new.txt")
	l := landingOf(w, api.Squash)
	l.Request.Into = w.Base

	require.NoError(t, f.tryToLand(l))

	assert.Equal(t, "Land\nfirst", f.sh(f.repo, "git log --format=%s feature"))
}

func TestOnlyWorkThatStandsLandedIsRemovedWithoutForce(t *testing.T) {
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
			f := newFixture(t)
			w := f.session(edit("1", "one") + "git commit -qam one; echo loose >loose")
			f.land(w, api.Squash)
			f.sh(w.Path, c.after)

			if c.refusal != "" {
				f.refusal(w, ifMerged, c.refusal)
				return
			}
			assert.Equal(t, api.Removal{}, f.remove(w, ifMerged))
			f.requireNoTrace(w)
			assert.Empty(t, f.sh(f.repo, "git for-each-ref refs/andon"))
		})
	}
}

func TestWorkWhoseLandingWasUndoneShowsAndLandsAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo work >new.txt")
	f.land(w, api.Squash)
	require.Empty(t, f.changed(w))

	f.sh(f.repo, "git reset -q --hard HEAD~")

	assert.Equal(t, []string{"added new.txt"}, f.changed(w))
	f.land(w, api.Squash)
	assert.FileExists(t, f.repo+"/new.txt")
}

func TestARemadeWorktreeDoesNotRevertWhatLandedUncommitted(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(edit("1", "one") + "echo new >new.txt; rm src/b.txt")
	f.land(w, api.Squash)
	require.NoError(t, os.RemoveAll(w.Path))

	_, err := w.Restore(t.Context(), nil)
	require.NoError(t, err)
	f.refusedLanding(landingOf(w, api.Squash), api.LandEmpty)
}

func TestANestedRepositoryDoesNotLandAsAnEmptyFolder(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("git init -q vendored; echo code >vendored/file")
	assert.Equal(t, []string{"vendored/"}, f.refusedLanding(landingOf(w, api.Squash), api.LandError).Paths)
}
