package beads

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestDispatchTakesItsBeadsByPriorityWithinTheLimit(t *testing.T) {
	labelled := func(bead harness.Bead, labels ...string) harness.Bead {
		bead.Labels = labels
		return bead
	}
	r := harness.StartBacklog(t,
		labelled(harness.BotBead("t-low", 3, "finish low"), "api"),
		labelled(harness.BotBead("t-mid", 2, "finish mid"), "api"),
		labelled(harness.BotBead("t-top", 1, "echo top > top.txt; exit"), "api"),
		labelled(harness.BotBead("t-risky", 0, "finish risky"), "api", "risky"),
		harness.BotBead("t-plain", 0, "finish plain"))
	filters := []string{"--label", "api", "--exclude-label", "risky", "--max", "2", "--land"}

	assert.Regexp(t, `would start +t-top  P1 .*\n +t-mid  P2 [^\n]*$`, r.Dispatch(append(filters, "--dry-run")...))
	assert.Equal(t, "[]", r.MustRun("dispatch", "--json"), "a dry run keeps nothing")
	assert.Empty(t, r.StartedBeads())

	assert.Regexp(t, `starts now +t-top`, r.Dispatch(append(filters, "on")...))
	for _, bead := range []string{"t-top", "t-mid", "t-low"} {
		r.AwaitLanded(bead)
		r.Beads.Await(bead, "closed")
	}
	assert.Equal(t, []string{"t-top", "t-mid", "t-low"}, r.StartedBeads())
	assert.ElementsMatch(t, r.StartedBeads(), r.LandedBeads())
	assert.Equal(t, 2, r.MaxConcurrent())
	assert.Equal(t, "top\n", r.ReadFile(r.Repo+"/top.txt"))
}

func TestPausingDispatchHoldsEverythingAndDrainingHoldsOnlyNewWork(t *testing.T) {
	r := harness.StartBacklog(t, harness.BotBead("t-1", 1, "gate 1; finish one"), harness.BotBead("t-2", 2, "finish two"))
	r.Dispatch("on", "--max", "1", "--land")
	first := r.AwaitRunning("t-1")

	assert.Contains(t, r.Dispatch("pause", "--max", "2"), "paused")
	r.OpenGate("1")
	r.AwaitFinished("t-1")
	r.Kill()
	r.Restart()
	r.Shell() // This takes long enough for dispatch to act, if the pause did not work.
	assert.Empty(t, first.Events("land"))
	assert.Equal(t, []string{"t-1"}, r.StartedBeads())

	assert.Contains(t, r.Dispatch("drain"), "draining")
	r.AwaitLanded("t-1")
	r.Beads.Await("t-1", "closed")
	assert.Regexp(t, `dispatch +off\n`, r.MustRun("dispatch"))
	assert.Equal(t, []string{"t-1"}, r.StartedBeads())

	r.Dispatch("on")
	r.AwaitLanded("t-2")
}

func TestDispatchContinuesAfterAKill(t *testing.T) {
	r := harness.StartBacklog(t, harness.BotBead("t-1", 1, `gate 1; finish one; touch "$BOT/reported"`), harness.BotBead("t-2", 2, "finish two"))
	r.Dispatch("on", "--max", "1", "--land")
	r.AwaitRunning("t-1").AwaitEvents("message.settled", 1)

	r.Kill()
	r.OpenGate("1")
	r.Await("the agent to finish", func() bool { return r.Program("test", "-e", r.Path("bot/reported")).Run() == nil })
	r.Restart()

	r.AwaitLanded("t-2")
	assert.Equal(t, []string{"t-1", "t-2"}, r.StartedBeads())
	assert.Equal(t, []string{"t-1", "t-2"}, r.LandedBeads())
}

func TestADependentStartsFromItsBlockersLandedCode(t *testing.T) {
	r := harness.StartBacklog(t,
		harness.BotBead("t-base", 1, "bd close t-base; finish base"),
		harness.BotBead("t-next", 0, "cp base.txt seen.txt; finish next", "t-base"),
		harness.BotBead("t-free", 2, "finish free"))
	r.Dispatch("on", "--max", "1")
	blocker := r.AwaitFinished("t-base")
	r.Beads.Await("t-base", "closed")

	r.Dispatch("--max", "3")
	r.AwaitFinished("t-free")
	assert.Equal(t, []string{"t-base", "t-free"}, r.StartedBeads())
	assert.Empty(t, r.Events("land"), "nothing lands before its review")

	r.MustRun("land", blocker.ID)
	assert.Equal(t, "base\n", r.ReadFile(r.AwaitFinished("t-next").Path("seen.txt")))
	r.AwaitLanded("t-base")
}

func TestABeadThatIsClosedButNotMergedKeepsItsBranchAndBlocks(t *testing.T) {
	r := harness.StartBacklog(t,
		harness.BotBead("t-base", 1, "echo a > a.txt; git add a.txt; git commit -qm a; bd close t-base; exit"),
		harness.BotBead("t-next", 0, "finish next", "t-base"))
	r.Dispatch("on")
	s := r.AwaitSession("t-base", "exit", func(s api.Session) bool { return s.Status == api.Ended })
	branch := s.Get().Worktree.Branch
	assert.Regexp(t, `t-base +closed, not merged`, r.MustRun("beads"))

	assert.Contains(t, r.MustRun("rm", s.ID), branch)
	assert.Equal(t, "a", r.Git(r.Repo, "show", branch+":a.txt"))
	assert.Regexp(t, `t-base +closed, not merged.*\nt-next +blocked +P0 +t-base`, r.MustRun("beads"))
	assert.Equal(t, []string{"t-base"}, r.StartedBeads())

	r.Git(r.Repo, "merge", "--quiet", branch)
	assert.FileExists(t, r.AwaitFinished("t-next").Path("a.txt"))
}

func TestLandingWithoutReviewNeedsACheck(t *testing.T) {
	r := harness.StartBacklog(t, harness.BotBead("t-1", 1, "gate 1; finish one"))
	r.Dispatch("on", "--land")
	r.AwaitRunning("t-1")
	r.SetCheck("")

	refused := r.Run("dispatch", "on", "--land")
	assert.Equal(t, 1, refused.Code)
	assert.Contains(t, refused.Stderr, "needs a check")

	r.OpenGate("1")
	r.AwaitSession("t-1", "be refused", func(s api.Session) bool { return s.Landing != nil && s.Landing.State == api.LandRefused })
	assert.Empty(t, r.LandedBeads())
}
