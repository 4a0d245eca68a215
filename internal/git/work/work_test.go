package work_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gittest"
	"github.com/andon/andon/internal/git/land"
)

func landingOnRelease(w git.Worktree, strategy api.Strategy) land.Landing {
	l := gittest.LandingOf(w, strategy)
	l.Request.Into = "release"
	return l
}

// eachStrategy runs a test for each strategy, in a repository of its own.
func eachStrategy(t *testing.T, test func(f *gittest.Fixture, strategy api.Strategy)) {
	t.Helper()
	for _, strategy := range gittest.Strategies {
		t.Run(string(strategy), func(t *testing.T) {
			t.Parallel()
			test(gittest.New(t), strategy)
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
		"reset":                      gittest.AddFile("mine") + gittest.InUserRepo(drop),
		"amended":                    gittest.AddFile("mine") + gittest.InUserRepo(amend),
		"rebased":                    gittest.AddFile("mine") + gittest.InUserRepo(gittest.AddFile("other")+"git rebase -q --onto HEAD~2 HEAD~"),
		"made anew":                  gittest.AddFile("mine") + gittest.InUserRepo("git checkout -q --orphan new HEAD~; git commit -qm anew; git branch -M main"),
		"reset, and then merged":     gittest.AddFile("mine") + gittest.InUserRepo(drop+gittest.AddFile("other")) + "git merge -q main",
		"reset, and then rebased on": gittest.AddFile("mine") + gittest.InUserRepo(drop+gittest.AddFile("other")) + "git rebase -q main",
		"merged, and then reset":     gittest.AddFile("mine") + gittest.InUserRepo(gittest.AddFile("dropped2")) + "git merge -q main\n" + gittest.InUserRepo(drop+drop),
		"rebased on, and then reset": gittest.AddFile("mine") + gittest.InUserRepo(gittest.AddFile("dropped2")) + "git rebase -q main\n" + gittest.InUserRepo(drop+drop),
		"amended by the agent too":   "echo mine >mine; git add .; git commit -q --amend --no-edit\n" + gittest.InUserRepo(drop),
		"merged by hand, and reset":  gittest.AddFile("mine") + "b=$(git rev-parse HEAD)\n" + gittest.InUserRepo("git merge -q $b\n"+gittest.AddFile("dropped2")) + "git merge -q main\n" + gittest.InUserRepo(drop+drop+drop),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
				f.Sh(f.Repo, gittest.AddFile("dropped"))
				w := f.Session(script)
				before := f.Sh(f.Repo, "git rev-parse main")

				assert.Equal(f, []string{"added mine"}, f.Changed(w))
				assert.Equal(f, "A mine", f.LandAsPreviewed(gittest.LandingOf(w, strategy)))
				assert.NotContains(f, f.Sh(f.Repo, "git log --name-only --format= "+before+"..main"), "dropped")
				assert.Empty(f, f.Changed(w))
			})
		})
	}
}

func TestADroppedCommitStaysOutAfterItsReflogHasExpired(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.AddFile("mine") + gittest.InUserRepo(gittest.AddFile("dropped")) + "git merge -q main")
	f.Changed(w)

	f.Sh(f.Repo, "git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now")

	assert.Equal(t, "A mine", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestADroppedCommitThatWasMergedStaysOutWithNoReflogAndNoEarlierDiff(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.AddFile("mine") + gittest.InUserRepo(gittest.AddFile("dropped")) + "git merge -q main")

	f.Sh(f.Repo, "git reset -q --hard HEAD~; git reflog expire --expire=now --all")

	assert.Equal(t, "A mine", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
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
			f := gittest.New(t)
			w := f.Session(gittest.AddFile("mine") + gittest.AddFile("debug"))
			f.Land(w, api.Squash)
			f.Sh(f.Repo, c.onBase)

			f.Sh(w.Path, c.inSession+"\n"+gittest.AddFile("next"))

			assert.Equal(t, "A next", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
			assert.Empty(t, f.Changed(w))
		})
	}
}

func TestWhatOthersRemovedCanBeAddedAgainOnPurpose(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.AddFile("mine"))
	f.Land(w, api.Squash)
	f.Sh(f.Repo, "git revert --no-edit HEAD")

	f.Sh(w.Path, "git reset -q --hard main\n"+gittest.AddFile("mine"))

	assert.Equal(t, "A mine", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestRemovalKeepsWorkWhoseLandingWasDroppedFromUnderALaterOne(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.AddFile("first"))
	f.Land(w, api.Squash)
	f.Sh(w.Path, gittest.AddFile("second"))
	f.Land(w, api.Squash)

	f.Sh(f.Repo, "git rebase -q --onto HEAD~2 HEAD~")

	f.RefusedRemoval(w, gittest.IfMerged, api.CodeNotMerged)
	assert.Equal(t, w.Branch, f.Remove(w, gittest.NoOptions).KeptBranch)
}

func TestARewindToBeforeAMergeOfAnyBranchRevertsNothingOfIt(t *testing.T) {
	t.Parallel()
	for name, merge := range map[string]string{"a merge": gittest.AddFile("later") + "git merge -q release", "a fast-forward": "git merge -q release"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session("echo mine >mine")
			early := f.Save(w)
			f.Sh(w.Path, gittest.InUserRepo("git switch -qc release\n"+gittest.AddFile("theirs")+"git switch -q main")+merge)

			f.RewindWork(w, early)

			assert.Equal(t, "A mine", f.LandAsPreviewed(landingOnRelease(w, api.Squash)))
		})
	}
}

func TestAForkCanChangeOrUndoWhatItsOriginLandsLater(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.EditLine("1", "bug") + "git commit -qam bug; echo loose >loose")
	fork := f.ForkAt(w, f.Save(w))
	f.Sh(fork.Path, gittest.EditLine("1", "1")+"git commit -qam fix; echo edited >loose")
	f.Sh(w.Path, gittest.AddFile("more"))

	f.Land(w, api.Squash)

	assert.Equal(t, "M a.txt\nM loose", f.LandAsPreviewed(gittest.LandingOf(fork, api.Squash)))
}

func TestBothVersionsOfAnAmendedCommitStayOutAfterARebaseHasReplayedThem(t *testing.T) {
	t.Parallel()
	// The sleep gives the two versions a definite order.
	const amend = "sleep 1; echo added >added; git add .; git commit -q --amend --no-edit"
	f := gittest.New(t)
	f.Sh(f.Repo, gittest.AddFile("dropped"))
	w := f.Session(gittest.AddFile("mine") + gittest.InUserRepo(amend) + "git merge -q main")
	f.Sh(f.Repo, "git reset -q --hard HEAD~\n"+gittest.AddFile("theirs"))

	f.Sh(w.Path, "git rebase -q main")

	assert.Equal(t, "A mine", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestADroppedCommitThatTheAgentPicksOnPurposeIsItsWork(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.AddFile("mine") + gittest.InUserRepo(gittest.AddFile("wanted")+"git tag wanted; git reset -q --hard HEAD~") + "git cherry-pick wanted")

	assert.Equal(t, "A mine\nA wanted", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestAnOlderBranchGetsOnlyTheWorkWhichCanStillLandOnTheBase(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
		f.Sh(f.Repo, "git branch release\n"+gittest.AddFile("newer")+gittest.EditLine("20", "newer")+"git commit -qam edit")
		w := f.Session(gittest.EditLine("1", "mine") + "git commit -qam mine")

		assert.Equal(f, "M a.txt", f.LandAsPreviewed(landingOnRelease(w, strategy)))
		assert.Equal(f, "mine\n20", f.Sh(f.Repo, "git show release:a.txt | sed -n '1p;20p'"))
		assert.NotContains(f, f.Sh(f.Repo, "git log --format=%s release"), "newer")

		assert.Equal(f, []string{"modified a.txt"}, f.Changed(w))
		assert.Equal(f, "M a.txt", f.LandAsPreviewed(gittest.LandingOf(w, strategy)))
	})
}

func TestWorkLandsOnAnotherBranchAlthoughTheBaseHasTheVerySameCommit(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "git branch release")
	l := landingOnRelease(f.Session("echo mine >mine"), api.Merge)
	require.NoError(t, l.Take(f.Context()))
	taken, err := l.Taken(f.Context())
	require.NoError(t, err)
	f.Sh(f.Repo, "git merge -q "+taken)

	candidate, err := l.Merge(f.Context(), taken)

	require.NoError(t, err)
	assert.Equal(t, "mine", f.Sh(f.Repo, "git diff --name-only release "+candidate.Commit))
}

func TestALandingThatTheSessionUndidBringsNothingToAnotherBranch(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "git branch release\n"+gittest.AddFile("newer"))
	w := f.Session("rm newer")
	f.Land(w, api.Squash)

	f.Sh(w.Path, "git checkout -q newer")

	f.RefusedLanding(landingOnRelease(w, api.Squash), api.LandEmpty)
}

func TestALandingOnAnotherBranchIsNotMistakenForAnAmendedOneOnTheBase(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "git branch release")
	w := f.Session("echo first >first; echo second >second")
	require.NoError(t, f.TryToLand(landingOnRelease(w, api.Squash)))

	f.Sh(f.Repo, "git cherry-pick -n release; git rm -qf second; git commit -q -C release")

	assert.Equal(t, "A second", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestWorkThatCameBackFromTheBaseCanStillLandOnAnotherBranch(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
		f.Sh(f.Repo, "git branch release")
		w := f.Session(gittest.AddFile("mine") + gittest.InUserRepo(gittest.AddFile("theirs")))
		f.Land(w, strategy)
		f.Sh(w.Path, "git reset -q --hard main")

		assert.Equal(f, "A mine", f.LandAsPreviewed(landingOnRelease(w, strategy)))
	})
}

func TestAMergeThatARebaseOfTheBaseFlattenedCanStillLandOnAnotherBranch(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "git branch release\n"+gittest.AddFile("newer"))
	w := f.Session(gittest.AddFile("mine") + gittest.InUserRepo(gittest.AddFile("dropped")))
	f.Land(w, api.Merge)
	f.Sh(f.Repo, "git rebase -q --onto HEAD~2 HEAD~\n"+gittest.AddFile("theirs"))

	f.Sh(w.Path, "git merge -q main")

	assert.Equal(t, "A mine", f.LandAsPreviewed(landingOnRelease(w, api.Squash)))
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
			eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
				w := f.Session(gittest.AddFile("mine") + gittest.InUserRepo(gittest.AddFile("theirs")+"git tag before"))
				f.Land(w, strategy)
				f.Sh(f.Repo, c.rewrite)
				f.Sh(w.Path, "echo again >mine")

				assert.Equal(f, c.want, f.LandAsPreviewed(gittest.LandingOf(w, strategy)))
			})
		})
	}
}

func TestTheDroppedEndOfALandingLandsAgain(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.AddFile("mine") + "echo again >mine; git commit -qam again\n" + gittest.InUserRepo(gittest.AddFile("theirs")))
	f.Land(w, api.Rebase)
	f.Sh(f.Repo, "git reset -q --hard HEAD~")

	assert.Equal(t, "M mine", f.LandAsPreviewed(gittest.LandingOf(w, api.Rebase)))
}

func TestARewindToBeforeAMergeOfTheBaseRevertsNobodysWork(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
		w := f.Session("echo mine >mine")
		early := f.Save(w)
		f.Sh(w.Path, gittest.AddFile("later")+gittest.InUserRepo(gittest.AddFile("theirs"))+"git merge -q main")

		undo := f.RewindWork(w, early)
		assert.Equal(f, []string{"?? mine"}, f.ShortStatus(w))
		f.RewindWork(w, undo)
		assert.Equal(f, []string{"added later", "added mine"}, f.Changed(w))
		f.RewindWork(w, early)

		assert.Equal(f, "A mine", f.LandAsPreviewed(gittest.LandingOf(w, strategy)))
		kept := f.Remove(w, gittest.NoOptions).KeptRefs
		assert.Contains(f, f.Sh(f.Repo, "git log --format=%s "+strings.Join(kept, " ")), "later")
	})
}

func TestARewoundCommitIsNotRevertedAfterAForkHasLandedIt(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
		w := f.Session("")
		early := f.Save(w)
		f.Sh(w.Path, gittest.AddFile("first"))
		fork := f.ForkAt(w, f.Save(w))
		f.RewindWork(w, early)
		f.Sh(w.Path, "echo second >second")
		forkOfRewound := f.ForkAt(w, f.Save(w))

		f.Land(fork, strategy)

		assert.Equal(f, []string{"added second"}, f.Changed(forkOfRewound))
		assert.Equal(f, "A second", f.LandAsPreviewed(gittest.LandingOf(w, strategy)))
		assert.Empty(f, f.Changed(w))
	})
}

func TestRepeatingARewindAfterALandingDoesNotRevertTheLanding(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	early := f.Save(w)
	f.Sh(w.Path, gittest.AddFile("mine"))
	undo := f.RewindWork(w, early)
	redo := f.RewindWork(w, undo)
	f.Land(w, api.Rebase)

	f.RewindWork(w, redo)

	f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandEmpty)
}

func TestFollowingTheAdviceOnAConflictWithARewoundCommitKeepsItsOtherChanges(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	early := f.Save(w)
	f.Sh(w.Path, gittest.EditLine("1", "first")+"git add a.txt\n"+gittest.AddFile("first"))
	f.RewindWork(w, early)
	f.Sh(f.Repo, "git merge -q "+w.Branch)
	f.Sh(w.Path, gittest.EditLine("1", "second"))

	advice := f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandConflict).Cause
	steps := gittest.QuotedCommand.FindAllStringSubmatch(advice, -1)
	f.Sh(w.Path, "if "+steps[0][1]+"; then exit 1; fi; (echo second; seq 2 20) >a.txt; git add .;"+steps[1][1])

	assert.Equal(t, "M a.txt", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestARewindToBeforeItsOwnLandingDoesNotRevertIt(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
		w := f.Session("echo first >first")
		early := f.Save(w)
		f.Sh(w.Path, gittest.AddFile("second"))
		f.Land(w, strategy)

		undo := f.RewindWork(w, early)
		assert.Empty(f, f.Changed(w))
		f.RefusedLanding(gittest.LandingOf(w, strategy), api.LandEmpty)
		f.Sh(w.Path, "echo third >third")
		assert.Equal(f, "A third", f.LandAsPreviewed(gittest.LandingOf(w, strategy)))

		f.RewindWork(w, undo)
		f.Sh(w.Path, "echo again >second")
		assert.Equal(f, "M second", f.LandAsPreviewed(gittest.LandingOf(w, strategy)))
	})
}

func TestAForkDoesNotBringBackWhatItsOriginDidLaterAndTheBaseDropped(t *testing.T) {
	t.Parallel()
	for name, update := range map[string]string{"merged": "git merge -q main", "rebased": "git rebase -q main"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
				f.Sh(f.Repo, "git tag before")
				w := f.Session(gittest.AddFile("shared"))
				early := f.Save(w)
				f.Sh(w.Path, gittest.AddFile("later")+"echo loose >loose")
				f.Land(w, strategy)
				fork := f.ForkAt(w, early)
				f.Sh(fork.Path, gittest.AddFile("mine")+update)

				f.Sh(f.Repo, "git reset -q --hard before")

				assert.Equal(f, "A mine\nA shared", f.LandAsPreviewed(gittest.LandingOf(fork, strategy)))
			})
		})
	}
}

func TestAForkOfAForkDoesNotOwnALandingThatItsOriginOnlyMerged(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, "git branch release")
	w := f.Session("")
	early := f.Save(w)
	f.Sh(w.Path, gittest.AddFile("later"))
	f.Land(w, api.Squash)
	fork := f.ForkAt(w, early)
	f.Sh(fork.Path, "git merge -q main")

	second := f.ForkAt(fork, f.Save(fork))

	f.RefusedLanding(landingOnRelease(second, api.Squash), api.LandEmpty)
}

func TestAForkOfLandedWorkStartsFromWhatLanded(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
		w := f.Session(gittest.AddFile("one") + "echo two >two")
		at := f.Save(w)
		f.Land(w, strategy)

		fork := f.ForkAt(w, at)
		f.Remove(w, gittest.NoOptions)
		f.Sh(fork.Path, "echo edited >two")

		assert.Equal(f, []string{"modified two"}, f.Changed(fork))
		assert.Equal(f, "M two", f.LandAsPreviewed(gittest.LandingOf(fork, strategy)))
	})
}

func TestTheDiffLeavesOutWhatTheBaseGotInAnotherWay(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.EditLine("1", "both") + gittest.EditLine("10", "mine") + "echo both >both")
	f.Sh(f.Repo, gittest.EditLine("1", "both")+gittest.EditLine("20", "theirs")+gittest.AddFile("both")+"git commit -qam same")

	diff := f.Diff(w, "")

	assert.Equal(t, api.Changes{Files: 1, Additions: 1, Deletions: 1}, diff.Changes)
	assert.Equal(t, diff.Changes, f.Preview(gittest.LandingOf(w, api.Squash)).Changes)
}

func TestNothingLandsIfTheChangeIsNoLongerTheOneThatWasReviewed(t *testing.T) {
	t.Parallel()
	for name, review := range map[string]func(*gittest.Fixture, *land.Landing){
		"a preview": func(f *gittest.Fixture, l *land.Landing) { l.Request.Preview = f.Preview(*l).Token },
		"a diff":    func(f *gittest.Fixture, l *land.Landing) { l.Request.Tree = f.Diff(l.Worktree, "").Tree },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session("echo first >first")
			f.Land(w, api.Squash)
			f.Sh(w.Path, gittest.EditLine("20", "mine"))
			l := gittest.LandingOf(w, api.Squash)
			review(f, &l)

			f.Sh(f.Repo, "git tag landed; git reset -q --hard HEAD~")
			f.RefusedLanding(l, api.LandChanged)

			f.Sh(f.Repo, "git reset -q --hard landed; (echo 0; cat a.txt) >new; mv new a.txt; git commit -qam 'lines move'")
			require.NoError(t, f.TryToLand(l))
		})
	}
}

func TestFollowingTheAdviceOnAConflictLetsTheWorkLand(t *testing.T) {
	t.Parallel()
	const inherited = "git reset -q --hard HEAD~\n"
	for name, script := range map[string]string{
		"with the base":                  gittest.InUserRepo(gittest.EditLine("1", "theirs") + "git commit -qam theirs"),
		"with a dropped commit":          gittest.InUserRepo(inherited),
		"with one that a rebase brought": gittest.InUserRepo(inherited+gittest.AddFile("theirs")) + "git rebase -q main\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.Sh(f.Repo, gittest.EditLine("1", "inherited")+gittest.AddFile("dropped")+"git commit -qa --amend --no-edit")
			w := f.Session(script + gittest.EditLine("1", "mine") + "git commit -qam mine")
			assert.Equal(t, []string{"a.txt"}, f.Preview(gittest.LandingOf(w, api.Squash)).Conflicts)

			steps := gittest.QuotedCommand.FindAllStringSubmatch(f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandConflict).Cause, -1)
			finish := "git commit -q --no-edit"
			if len(steps) > 1 {
				finish = steps[1][1]
			}
			f.Sh(w.Path, "if "+steps[0][1]+"; then exit 1; fi; (echo mine; seq 2 20) >a.txt; git add .;"+finish)

			assert.Equal(t, "M a.txt", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
		})
	}
}

func TestALocalBaseThatIsBehindItsRemoteGetsOnlyTheWork(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.AddRemote()
	f.Sh(f.Repo, gittest.EditLine("1", "pushed")+"git commit -qam pushed; git push -q origin main; git reset -q --hard HEAD~")
	w := f.Plan("origin/main")
	f.Create(w)

	f.Sh(w.Path, "echo mine >mine")
	assert.Equal(t, "A mine", f.LandAsPreviewed(gittest.LandingOf(w, api.Merge)))

	f.Sh(w.Path, gittest.EditLine("1", "mine"))
	f.Sh(f.Repo, gittest.QuotedCommand.FindStringSubmatch(f.RefusedLanding(gittest.LandingOf(w, api.Squash), api.LandError).Cause)[1])
	assert.Equal(t, "M a.txt", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}

func TestASessionIsNotBehindItsOwnLanding(t *testing.T) {
	t.Parallel()
	eachStrategy(t, func(f *gittest.Fixture, strategy api.Strategy) {
		w := f.Session(gittest.AddFile("mine") + "echo loose >loose\n" + gittest.InUserRepo(gittest.AddFile("theirs")))
		f.Land(w, strategy)

		status := f.Status(w).Worktree

		assert.Equal(f, [2]int{0, 1}, [2]int{status.Ahead, status.Behind})
	})
}

func TestAMarkOfTheFirstReleaseStillCounts(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(gittest.AddFile("mine"))
	f.Sh(f.Repo, "fork=$(git rev-parse main); git merge -q --squash "+w.Branch+"; git commit -qm landed\n"+
		"git update-ref refs/andon/landed/"+w.ID+`/1 $(git commit-tree -p `+w.Branch+` -p main -m "old main $fork" `+w.Branch+"^{tree})")
	f.Sh(w.Path, "echo again >mine")

	assert.Equal(t, "M mine", f.LandAsPreviewed(gittest.LandingOf(w, api.Squash)))
}
