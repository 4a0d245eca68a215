package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// landOneMore shows that dispatch has gone on working, and so has had its chance to repeat itself.
func (r backlogRig) landOneMore() {
	r.t.Helper()
	r.AddBeads(botBead("t-more", 4, "finish more"))
	r.dispatch("on")
	r.awaitLanded("t-more")
}

func TestABeadWhoseCheckKeepsFailingGoesBackThriceAndThenWaits(t *testing.T) {
	r := startBacklog(t, botBead("t-bad", 1, "touch broken; finish bad"))
	r.WriteFile(r.Path("bot/mend"), "andon report done")
	r.dispatch("on", "--land")

	s := r.await("t-bad", "fail four times", func(s api.Session) bool { return s.Landing != nil && s.Landing.Failures == 4 })
	r.landOneMore()
	assert.Len(t, s.Events("land.requested"), 4)
	assert.Len(t, s.Snapshot().Messages, 1+3)
	assert.Contains(t, r.MustRun("inbox"), "broken is there")

	r.WriteFile(r.Path("bot/mend"), "rm broken; andon report done")
	assert.Contains(t, r.MustRun("approve", s.ID), "sent back to the agent")
	r.awaitLanded("t-bad")
	assert.Equal(t, []string{"t-more", "t-bad"}, r.landedBeads())
}

func TestAnAgentThatDiesIsResumedTwiceAndThenWaits(t *testing.T) {
	r := startBacklog(t, botBead("t-doomed", 1, "touch doomed; exit 3"), botBead("t-lost", 1, "touch begun; gate never"))
	r.WriteFile(r.Path("bot/go-on"), "if [ -e doomed ]; then exit 3; fi; finish rest")
	r.dispatch("on", "--land")

	lost := r.awaitRunning("t-lost")
	r.Await("the work to begin", func() bool { return r.Program("test", "-e", lost.Path("begun")).Run() == nil })
	lost.Tmux().Run("kill-server")
	r.awaitLanded("t-lost")
	assert.FileExists(t, r.Repo+"/begun")
	assert.FileExists(t, r.Repo+"/rest.txt")

	doomed := r.await("t-doomed", "start", func(api.Session) bool { return true })
	doomed.AwaitEvents("session.ended", 3)
	r.landOneMore()
	assert.Len(t, doomed.Events("session.resumed"), 2)
	assert.Empty(t, doomed.Events("land"))
	r.awaitAlert("t-doomed", "Exited with 3")
}

func TestFailedStartsStopAtTheLimitAndARemovedSessionIsTriedAgain(t *testing.T) {
	r := startBacklog(t, botBead("t-1", 1, "finish one"), botBead("t-2", 2, "exit"), botBead("t-3", 3, "finish three"))
	r.dispatch("--max", "1")
	r.Git(r.Repo, "branch", "doomed")
	r.dispatch("--base", "doomed")
	r.Git(r.Repo, "branch", "-D", "doomed")
	r.dispatch("on")

	failed := r.awaitAlert("t-1", "The session failed")
	assert.Regexp(t, `1 of at most 1\nstarts now +nothing`, r.MustRun("dispatch"))
	r.AwaitBead("t-1", "open")

	r.dispatch("--base", "main", "--land")
	r.MustRun("rm", failed.ID)
	r.awaitLanded("t-1")

	r.awaitAlert("t-2", "Exited with nothing to land")
	assert.Regexp(t, `1 of at most 1\nstarts now +nothing`, r.MustRun("dispatch"))
	assert.Equal(t, []string{"t-1", "t-1", "t-2"}, r.started())
}

func TestADirtyBaseAndALockedBacklogAreWaitedOut(t *testing.T) {
	r := startBacklog(t, botBead("t-1", 1, "gate 1; echo theirs > README.md; andon report done"))
	r.dispatch("on", "--land")
	s := r.awaitRunning("t-1")
	r.WriteFile(r.Repo+"/README.md", "mine\n")
	unlock := r.LockBD()
	r.Restart() // so that the backlog has to be read again
	r.open("1")

	assert.Equal(t, api.LandDirtyBase, harness.AwaitPayload[api.LandFailed](s, 1).Reason)
	assert.Regexp(t, `problem +.* is locked`, r.MustRun("dispatch"))
	unlock()
	r.landOneMore()
	assert.Len(t, s.Events("land.requested"), 1)
	assert.Len(t, s.Now().Waiting, 1)
	assert.Equal(t, "mine\n", r.ReadFile(r.Repo+"/README.md"))
}
