package beads

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// landOneMore lands one more bead. That shows that dispatch is still working,
// and has had time to repeat an earlier action if it wrongly would.
func landOneMore(r harness.Backlog) {
	r.Beads.Add(harness.BotBead("t-more", 4, "finish more"))
	r.Dispatch("on")
	r.AwaitLanded("t-more")
}

func TestABeadWhoseCheckKeepsFailingIsSentBackThreeTimesAndThenWaits(t *testing.T) {
	r := harness.StartBacklog(t, harness.BotBead("t-bad", 1, "touch broken; finish bad"))
	r.WriteFile(r.Path("bot/fix"), "andon report done")
	r.Dispatch("on", "--land")

	s := r.AwaitSession("t-bad", "fail four times", func(s api.Session) bool { return s.Landing != nil && s.Landing.Failures == 4 })
	landOneMore(r)
	assert.Len(t, s.Events("land.requested"), 4)
	assert.Len(t, s.Snapshot().Messages, 1+3)
	assert.Contains(t, r.MustRun("inbox"), "broken is there")

	r.WriteFile(r.Path("bot/fix"), "rm broken; andon report done")
	assert.Contains(t, r.MustRun("approve", s.ID), "sent back to the agent")
	r.AwaitLanded("t-bad")
	assert.Equal(t, []string{"t-more", "t-bad"}, r.LandedBeads())
}

func TestAnAgentThatDiesIsResumedTwiceAndThenWaits(t *testing.T) {
	r := harness.StartBacklog(t, harness.BotBead("t-doomed", 1, "touch doomed; exit 3"), harness.BotBead("t-lost", 1, "touch begun; gate never"))
	r.WriteFile(r.Path("bot/go-on"), "if [ -e doomed ]; then exit 3; fi; finish rest")
	r.Dispatch("on", "--land")

	lost := r.AwaitRunning("t-lost")
	r.Await("the work to begin", func() bool { return r.Program("test", "-e", lost.Path("begun")).Run() == nil })
	lost.Tmux().Run("kill-server")
	r.AwaitLanded("t-lost")
	assert.FileExists(t, r.Repo+"/begun")
	assert.FileExists(t, r.Repo+"/rest.txt")

	doomed := r.AwaitSession("t-doomed", "start", func(api.Session) bool { return true })
	doomed.AwaitEvents("session.ended", 3)
	landOneMore(r)
	assert.Len(t, doomed.Events("session.resumed"), 2)
	assert.Empty(t, doomed.Events("land"))
	r.AwaitAlert("t-doomed", "Exited with 3")
}

func TestFailedStartsStopAtTheLimitAndARemovedSessionIsTriedAgain(t *testing.T) {
	r := harness.StartBacklog(t, harness.BotBead("t-1", 1, "finish one"), harness.BotBead("t-2", 2, "exit"), harness.BotBead("t-3", 3, "finish three"))
	r.Dispatch("--max", "1")
	r.Git(r.Repo, "branch", "doomed")
	r.Dispatch("--base", "doomed")
	r.Git(r.Repo, "branch", "-D", "doomed")
	r.Dispatch("on")

	failed := r.AwaitAlert("t-1", "The session failed")
	assert.Regexp(t, `1 of at most 1\nstarts now +nothing`, r.MustRun("dispatch"))
	r.Beads.Await("t-1", "open")

	r.Dispatch("--base", "main", "--land")
	r.MustRun("rm", failed.ID)
	r.AwaitLanded("t-1")

	r.AwaitAlert("t-2", "Exited with nothing to land")
	assert.Regexp(t, `1 of at most 1\nstarts now +nothing`, r.MustRun("dispatch"))
	assert.Equal(t, []string{"t-1", "t-1", "t-2"}, r.StartedBeads())
}

func TestDispatchSurvivesADirtyBaseAndALockedBacklog(t *testing.T) {
	r := harness.StartBacklog(t, harness.BotBead("t-1", 1, "gate 1; echo theirs > README.md; andon report done"))
	r.Dispatch("on", "--land")
	s := r.AwaitRunning("t-1")
	r.WriteFile(r.Repo+"/README.md", "mine\n")
	unlock := r.Beads.Lock()
	r.Restart() // This makes Andon read the backlog again.
	r.OpenGate("1")

	assert.Equal(t, api.LandDirtyBase, harness.AwaitPayload[api.LandFailed](s, 1).Reason)
	assert.Regexp(t, `problem +.* is locked`, r.MustRun("dispatch"))
	unlock()
	landOneMore(r)
	assert.Len(t, s.Events("land.requested"), 1)
	assert.Len(t, s.Get().Waiting, 1)
	assert.Equal(t, "mine\n", r.ReadFile(r.Repo+"/README.md"))
}
