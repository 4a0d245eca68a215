package git_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
)

// add commits a new file whose content and message are its name.
func add(name string) string {
	return "echo " + name + " >" + name + "; git add " + name + "; git commit -qm " + name + "\n"
}

// inRepo runs a script in the user's checkout, in the middle of an agent's script.
func inRepo(script string) string { return `(cd "$REPO"; ` + script + ")\n" }

func landingOnRelease(w git.Worktree, strategy api.Strategy) git.Landing {
	l := landingOf(w, strategy)
	l.Request.Into = "release"
	return l
}

func (f *fixture) preview(l git.Landing) api.LandingPreview {
	f.Helper()
	before := f.contents(l.CommonDir)
	preview, err := l.Preview(f.Context())
	require.NoError(f, err)
	require.Equal(f, before, f.contents(l.CommonDir), "a preview writes nothing to the repository")
	return preview
}

// landAsPreviewed checks that the branch gets just the previewed change, and returns that as `git diff --name-status` has it.
func (f *fixture) landAsPreviewed(l git.Landing) string {
	f.Helper()
	preview := f.preview(l)
	require.Nil(f, preview.Refusal)
	l.Request.Preview = preview.Token
	require.NoError(f, f.tryToLand(l))

	var patches strings.Builder
	for _, file := range preview.Files {
		patches.WriteString(file.Patch)
	}
	change := preview.Base + " " + l.Request.Into
	require.Equal(f, strings.TrimSuffix(patches.String(), "\n"), f.sh(f.repo, "git -c core.abbrev=12 diff "+change))
	return strings.ReplaceAll(f.sh(f.repo, "git diff --name-status "+change), "\t", " ")
}

// rewindWork rewinds the files and the work, as a worker does, and returns the checkpoint that undoes it.
func (f *fixture) rewindWork(w git.Worktree, to api.Saved) api.Saved {
	f.Helper()
	before := f.checkpoint(w)
	work, err := w.PlanWorkRewind(f.Context(), before, to)
	require.NoError(f, err)
	_, err = w.Rewind(f.Context(), before, to)
	require.NoError(f, err)
	require.NoError(f, work.Apply(f.Context()))
	return before
}

func (f *fixture) checkpoint(w git.Worktree) api.Saved {
	f.Helper()
	saved, err := w.Save(f.Context())
	require.NoError(f, err)
	return saved
}

func (f *fixture) forkAt(w git.Worktree, at api.Saved) git.Worktree {
	f.Helper()
	fork, err := w.PlanFork(f.Context(), at.Commit, f.request(""))
	require.NoError(f, err)
	f.create(fork)
	return fork
}

// eachStrategy runs a test for each strategy, in a repository of its own.
func eachStrategy(t *testing.T, test func(f *fixture, strategy api.Strategy)) {
	t.Helper()
	for _, strategy := range strategies {
		t.Run(string(strategy), func(t *testing.T) {
			t.Parallel()
			test(newFixture(t), strategy)
		})
	}
}

func TestOnlyTheSessionsOwnWorkLandsHoweverTheBaseWasRewritten(t *testing.T) {
	t.Parallel()
	const (
		drop  = "git reset -q --hard HEAD~\n"
		amend = "git rm -q dropped; echo new >other; git add .; git commit -q --amend --no-edit\n"
	)
	for name, script := range map[string]string{
		"reset":                      add("mine") + inRepo(drop),
		"amended":                    add("mine") + inRepo(amend),
		"rebased":                    add("mine") + inRepo(add("other")+"git rebase -q --onto HEAD~2 HEAD~"),
		"made anew":                  add("mine") + inRepo("git checkout -q --orphan new HEAD~; git commit -qm anew; git branch -M main"),
		"reset, and then merged":     add("mine") + inRepo(drop+add("other")) + "git merge -q main",
		"reset, and then rebased on": add("mine") + inRepo(drop+add("other")) + "git rebase -q main",
		"merged, and then reset":     add("mine") + inRepo(add("dropped2")) + "git merge -q main\n" + inRepo(drop+drop),
		"rebased on, and then reset": add("mine") + inRepo(add("dropped2")) + "git rebase -q main\n" + inRepo(drop+drop),
		"amended by the agent too":   "echo mine >mine; git add .; git commit -q --amend --no-edit\n" + inRepo(drop),
		"merged by hand, and reset":  add("mine") + "b=$(git rev-parse HEAD)\n" + inRepo("git merge -q $b\n"+add("dropped2")) + "git merge -q main\n" + inRepo(drop+drop+drop),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachStrategy(t, func(f *fixture, strategy api.Strategy) {
				f.sh(f.repo, add("dropped"))
				w := f.session(script)
				before := f.sh(f.repo, "git rev-parse main")

				assert.Equal(f, []string{"added mine"}, f.changed(w))
				assert.Equal(f, "A mine", f.landAsPreviewed(landingOf(w, strategy)))
				assert.NotContains(f, f.sh(f.repo, "git log --name-only --format= "+before+"..main"), "dropped")
				assert.Empty(f, f.changed(w))
			})
		})
	}
}

func TestADroppedCommitStaysOutAfterItsReflogHasExpired(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(add("mine") + inRepo(add("dropped")) + "git merge -q main")
	f.changed(w)

	f.sh(f.repo, "git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now")

	assert.Equal(t, "A mine", f.landAsPreviewed(landingOf(w, api.Squash)))
}

func TestADroppedCommitThatWasMergedStaysOutWithNoReflogAndNoEarlierLook(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(add("mine") + inRepo(add("dropped")) + "git merge -q main")

	f.sh(f.repo, "git reset -q --hard HEAD~; git reflog expire --expire=now --all")

	assert.Equal(t, "A mine", f.landAsPreviewed(landingOf(w, api.Squash)))
}

func TestWhatOthersRemovedFromALandingStaysRemoved(t *testing.T) {
	t.Parallel()
	const remove = "git rm -q debug; git commit -qm remove\n"
	for name, c := range map[string]struct{ onBase, inSession string }{
		"deleted, and merged":     {remove, "git merge -q main"},
		"deleted, and rebased on": {remove, "git rebase -q main"},
		"reverted, and merged":    {"git revert --no-edit HEAD", "git merge -q main"},
		"amended out":             {"git rm -q debug; git commit -q --amend --no-edit", ""},
		"amended out, and merged": {"git rm -q debug; git commit -q --amend --no-edit", "git merge -q main"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.session(add("mine") + add("debug"))
			f.land(w, api.Squash)
			f.sh(f.repo, c.onBase)

			f.sh(w.Path, c.inSession+"\n"+add("next"))

			assert.Equal(t, "A next", f.landAsPreviewed(landingOf(w, api.Squash)))
			assert.Empty(t, f.changed(w))
		})
	}
}

func TestWhatOthersRemovedCanBeAddedAgainOnPurpose(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(add("mine"))
	f.land(w, api.Squash)
	f.sh(f.repo, "git revert --no-edit HEAD")

	f.sh(w.Path, "git reset -q --hard main\n"+add("mine"))

	assert.Equal(t, "A mine", f.landAsPreviewed(landingOf(w, api.Squash)))
}

func TestRemovalKeepsWorkWhoseLandingWasDroppedFromUnderALaterOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(add("first"))
	f.land(w, api.Squash)
	f.sh(w.Path, add("second"))
	f.land(w, api.Squash)

	f.sh(f.repo, "git rebase -q --onto HEAD~2 HEAD~")

	f.refusal(w, ifMerged, api.CodeNotMerged)
	assert.Equal(t, w.Branch, f.remove(w, plainly).KeptBranch)
}

func TestARewindToBeforeAMergeOfAnyBranchRevertsNothingOfIt(t *testing.T) {
	t.Parallel()
	for name, takeIn := range map[string]string{"a merge": add("later") + "git merge -q release", "a fast-forward": "git merge -q release"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.session("echo mine >mine")
			early := f.checkpoint(w)
			f.sh(w.Path, inRepo("git switch -qc release\n"+add("theirs")+"git switch -q main")+takeIn)

			f.rewindWork(w, early)

			assert.Equal(t, "A mine", f.landAsPreviewed(landingOnRelease(w, api.Squash)))
		})
	}
}

func TestAForkCanChangeOrUndoWhatItsOriginLandsLater(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(edit("1", "bug") + "git commit -qam bug; echo loose >loose")
	fork := f.forkAt(w, f.checkpoint(w))
	f.sh(fork.Path, edit("1", "1")+"git commit -qam fix; echo edited >loose")
	f.sh(w.Path, add("more"))

	f.land(w, api.Squash)

	assert.Equal(t, "M a.txt\nM loose", f.landAsPreviewed(landingOf(fork, api.Squash)))
}

func TestADroppedCommitThatTheAgentPicksOnPurposeIsItsWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(add("mine") + inRepo(add("wanted")+"git tag wanted; git reset -q --hard HEAD~") + "git cherry-pick wanted")

	assert.Equal(t, "A mine\nA wanted", f.landAsPreviewed(landingOf(w, api.Squash)))
}

func TestAnOlderBranchGetsOnlyTheWorkWhichCanStillLandOnTheBase(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *fixture, strategy api.Strategy) {
		f.sh(f.repo, "git branch release\n"+add("newer")+edit("20", "newer")+"git commit -qam edit")
		w := f.session(edit("1", "mine") + "git commit -qam mine")

		assert.Equal(f, "M a.txt", f.landAsPreviewed(landingOnRelease(w, strategy)))
		assert.Equal(f, "mine\n20", f.sh(f.repo, "git show release:a.txt | sed -n '1p;20p'"))
		assert.NotContains(f, f.sh(f.repo, "git log --format=%s release"), "newer")

		assert.Equal(f, []string{"modified a.txt"}, f.changed(w))
		assert.Equal(f, "M a.txt", f.landAsPreviewed(landingOf(w, strategy)))
	})
}

func TestWorkLandsOnAnotherBranchAlthoughTheBaseHasTheVerySameCommit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "git branch release")
	l := landingOnRelease(f.session("echo mine >mine"), api.Merge)
	require.NoError(t, l.Take(f.Context()))
	taken, err := l.Taken(f.Context())
	require.NoError(t, err)
	f.sh(f.repo, "git merge -q "+taken)

	candidate, err := l.Merge(f.Context(), taken)

	require.NoError(t, err)
	assert.Equal(t, "mine", f.sh(f.repo, "git diff --name-only release "+candidate.Commit))
}

func TestALandingThatTheSessionUndidBringsNothingToAnotherBranch(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "git branch release\n"+add("newer"))
	w := f.session("rm newer")
	f.land(w, api.Squash)

	f.sh(w.Path, "git checkout -q newer")

	f.refusedLanding(landingOnRelease(w, api.Squash), api.LandEmpty)
}

func TestALandingOnAnotherBranchIsNotTakenForAnAmendedOneOnTheBase(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, "git branch release")
	w := f.session("echo first >first; echo second >second")
	require.NoError(t, f.tryToLand(landingOnRelease(w, api.Squash)))

	f.sh(f.repo, "git cherry-pick -n release; git rm -qf second; git commit -q -C release")

	assert.Equal(t, "A second", f.landAsPreviewed(landingOf(w, api.Squash)))
}

func TestWorkThatCameBackFromTheBaseCanStillLandOnAnotherBranch(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *fixture, strategy api.Strategy) {
		f.sh(f.repo, "git branch release")
		w := f.session(add("mine") + inRepo(add("theirs")))
		f.land(w, strategy)
		f.sh(w.Path, "git reset -q --hard main")

		assert.Equal(f, "A mine", f.landAsPreviewed(landingOnRelease(w, strategy)))
	})
}

func TestALandingCountsForAsLongAsTheBaseHasItsChange(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ rewrite, want string }{
		"reworded": {"git commit -q --amend -m reworded", "M mine"},
		"rebased":  {"git rebase -q --onto $(git commit-tree -p before -m under before^{tree}) before", "M mine"},
		"dropped":  {"git reset -q --hard before", "A mine"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachStrategy(t, func(f *fixture, strategy api.Strategy) {
				w := f.session(add("mine") + inRepo(add("theirs")+"git tag before"))
				f.land(w, strategy)
				f.sh(f.repo, c.rewrite)
				f.sh(w.Path, "echo again >mine")

				assert.Equal(f, c.want, f.landAsPreviewed(landingOf(w, strategy)))
			})
		})
	}
}

func TestTheDroppedEndOfALandingLandsAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(add("mine") + "echo again >mine; git commit -qam again\n" + inRepo(add("theirs")))
	f.land(w, api.Rebase)
	f.sh(f.repo, "git reset -q --hard HEAD~")

	assert.Equal(t, "M mine", f.landAsPreviewed(landingOf(w, api.Rebase)))
}

func TestARewindToBeforeAMergeOfTheBaseRevertsNobodysWork(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *fixture, strategy api.Strategy) {
		w := f.session("echo mine >mine")
		early := f.checkpoint(w)
		f.sh(w.Path, add("later")+inRepo(add("theirs"))+"git merge -q main")

		undo := f.rewindWork(w, early)
		assert.Equal(f, []string{"?? mine"}, f.shortStatus(w))
		f.rewindWork(w, undo)
		assert.Equal(f, []string{"added later", "added mine"}, f.changed(w))
		f.rewindWork(w, early)

		assert.Equal(f, "A mine", f.landAsPreviewed(landingOf(w, strategy)))
		kept := f.remove(w, plainly).KeptRefs
		assert.Contains(f, f.sh(f.repo, "git log --format=%s "+strings.Join(kept, " ")), "later")
	})
}

func TestARewindToBeforeItsOwnLandingDoesNotRevertIt(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *fixture, strategy api.Strategy) {
		w := f.session("echo first >first")
		early := f.checkpoint(w)
		f.sh(w.Path, add("second"))
		f.land(w, strategy)

		undo := f.rewindWork(w, early)
		assert.Empty(f, f.changed(w))
		f.refusedLanding(landingOf(w, strategy), api.LandEmpty)
		f.sh(w.Path, "echo third >third")
		assert.Equal(f, "A third", f.landAsPreviewed(landingOf(w, strategy)))

		f.rewindWork(w, undo)
		f.sh(w.Path, "echo again >second")
		assert.Equal(f, "M second", f.landAsPreviewed(landingOf(w, strategy)))
	})
}

func TestAForkOfLandedWorkStartsFromWhatLanded(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *fixture, strategy api.Strategy) {
		w := f.session(add("one") + "echo two >two")
		at := f.checkpoint(w)
		f.land(w, strategy)

		fork := f.forkAt(w, at)
		f.remove(w, plainly)
		f.sh(fork.Path, "echo edited >two")

		assert.Equal(f, []string{"modified two"}, f.changed(fork))
		assert.Equal(f, "M two", f.landAsPreviewed(landingOf(fork, strategy)))
	})
}

func TestTheDiffLeavesOutWhatTheBaseGotInAnotherWay(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(edit("1", "both") + edit("10", "mine") + "echo both >both")
	f.sh(f.repo, edit("1", "both")+edit("20", "theirs")+add("both")+"git commit -qam same")

	diff := f.diff(w, "")

	assert.Equal(t, api.Changes{Files: 1, Additions: 1, Deletions: 1}, diff.Changes)
	assert.Equal(t, diff.Changes, f.preview(landingOf(w, api.Squash)).Changes)
}

func TestNothingLandsIfTheChangeIsNoLongerTheOneThatWasReviewed(t *testing.T) {
	t.Parallel()
	for name, review := range map[string]func(*fixture, *git.Landing){
		"a preview": func(f *fixture, l *git.Landing) { l.Request.Preview = f.preview(*l).Token },
		"a diff":    func(f *fixture, l *git.Landing) { l.Request.Tree = f.diff(l.Worktree, "").Tree },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			w := f.session("echo first >first")
			f.land(w, api.Squash)
			f.sh(w.Path, edit("20", "mine"))
			l := landingOf(w, api.Squash)
			review(f, &l)

			f.sh(f.repo, "git tag landed; git reset -q --hard HEAD~")
			f.refusedLanding(l, api.LandChanged)

			f.sh(f.repo, "git reset -q --hard landed; (echo 0; cat a.txt) >new; mv new a.txt; git commit -qam 'lines move'")
			require.NoError(t, f.tryToLand(l))
		})
	}
}

var quotedCommand = regexp.MustCompile("`(git [^`]*)`")

func TestFollowingTheAdviceOnAConflictLetsTheWorkLand(t *testing.T) {
	t.Parallel()
	const inherited = "git reset -q --hard HEAD~\n"
	for name, script := range map[string]string{
		"with the base":                  inRepo(edit("1", "theirs") + "git commit -qam theirs"),
		"with a dropped commit":          inRepo(inherited),
		"with one that a rebase brought": inRepo(inherited+add("theirs")) + "git rebase -q main\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			f.sh(f.repo, edit("1", "inherited")+add("dropped")+"git commit -qa --amend --no-edit")
			w := f.session(script + edit("1", "mine") + "git commit -qam mine")
			assert.Equal(t, []string{"a.txt"}, f.preview(landingOf(w, api.Squash)).Conflicts)

			steps := quotedCommand.FindAllStringSubmatch(f.refusedLanding(landingOf(w, api.Squash), api.LandConflict).Cause, -1)
			finish := "git commit -q --no-edit"
			if len(steps) > 1 {
				finish = steps[1][1]
			}
			f.sh(w.Path, "if "+steps[0][1]+"; then exit 1; fi; (echo mine; seq 2 20) >a.txt; git add .;"+finish)

			assert.Equal(t, "M a.txt", f.landAsPreviewed(landingOf(w, api.Squash)))
		})
	}
}

func TestALocalBaseThatIsBehindItsRemoteGetsOnlyTheWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addRemote()
	f.sh(f.repo, edit("1", "pushed")+"git commit -qam pushed; git push -q origin main; git reset -q --hard HEAD~")
	w := f.plan("origin/main")
	f.create(w)

	f.sh(w.Path, "echo mine >mine")
	assert.Equal(t, "A mine", f.landAsPreviewed(landingOf(w, api.Merge)))

	f.sh(w.Path, edit("1", "mine"))
	f.sh(f.repo, quotedCommand.FindStringSubmatch(f.refusedLanding(landingOf(w, api.Squash), api.LandError).Cause)[1])
	assert.Equal(t, "M a.txt", f.landAsPreviewed(landingOf(w, api.Squash)))
}

func TestASessionIsNotBehindItsOwnLanding(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *fixture, strategy api.Strategy) {
		w := f.session(add("mine") + "echo loose >loose\n" + inRepo(add("theirs")))
		f.land(w, strategy)

		status := f.status(w).Worktree

		assert.Equal(f, [2]int{0, 1}, [2]int{status.Ahead, status.Behind})
	})
}

func TestAMarkOfTheFirstReleaseStillCounts(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(add("mine"))
	f.sh(f.repo, "fork=$(git rev-parse main); git merge -q --squash "+w.Branch+"; git commit -qm landed\n"+
		"git update-ref refs/andon/landed/"+w.ID+`/1 $(git commit-tree -p `+w.Branch+` -p main -m "old main $fork" `+w.Branch+"^{tree})")
	f.sh(w.Path, "echo again >mine")

	assert.Equal(t, "M mine", f.landAsPreviewed(landingOf(w, api.Squash)))
}
