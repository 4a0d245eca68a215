package agents

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
)

func TestARuleMadeOnTheCommandLineAppliesUntilItIsRemoved(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	tick := model.Call("bash", model.Input{"command": "echo tick >> ticks"})
	a.Model.Script(tick, tick, model.Say("ticked"), tick, model.Say("refused"))
	s := a.Session(a.MustRun("new", "--agent", "pi", "tick twice"))
	harness.AwaitWaiting(s, 1)

	assert.Contains(t, a.MustRun("inbox"), "\n    echo tick >> ticks\n")
	assert.Contains(t, a.MustRun("approve", s.ID, "--always", "repo"), "approved  echo tick >> ticks")
	a.MustRun("wait", s.ID)
	assert.Contains(t, a.MustRun("rules"), "command: echo tick >> ticks")
	rules := harness.Decode[[]api.Rule](t, a.MustRun("rules", "list", "--json"))
	require.Len(t, rules, 1)

	a.MustRun("rules", "remove", rules[0].ID[:3])
	a.MustRun("send", s.ID, "once more")
	harness.AwaitWaiting(s, 1)
	a.MustRun("deny", s.ID, "that will do")
	a.MustRun("wait", s.ID)

	assert.Equal(t, "tick\ntick\n", a.ReadFile(s.Path("ticks")))
	assert.True(t, a.Model.LastRequest().Has("that will do"))
	assert.Contains(t, a.MustRun("logs", s.ID), "by rule "+rules[0].ID+": command: echo tick")
	assert.Contains(t, a.MustRun("ls"), "total: 5,000 tokens in, 500 out, cost $0.0225")
}

func TestWaitNamesAFailedTurnACancelledOneAndASpentBudget(t *testing.T) {
	a := harness.Start(t, harness.WithPi(), harness.WithConfig(harness.SaveNotices))
	a.Model.Script(model.Fail(http.StatusBadRequest, "no such thing"), model.Held("so", " far"), model.Say("done"))
	s := a.Session(a.MustRun("new", "--agent", "pi", "--title", "pi", "--model", model.PiOther, "fail"))
	harness.AssertFails(t, a.Run("wait", s.ID), 1, "no such thing")

	a.MustRun("send", s.ID, "hang")
	waiting := a.Spawn(a.Command("wait", s.ID))
	a.Model.AwaitHeld()
	queued := a.Spawn(a.Command("send", s.ID, "behind the turn"))
	queued.AwaitOutput("after this turn")
	a.MustRun("cancel", s.ID)
	harness.AssertFails(t, queued.Wait(), 1, "not delivered: cancelled")
	harness.AssertFails(t, waiting.Wait(), 1, "cancelled")

	assert.Contains(t, a.MustRun("set", s.ID, "--model", model.PiPriced), "model "+model.PiPriced)
	harness.AssertFails(t, a.Run("set", s.ID, "--model", "scripted/missing"), 1, "can't switch")
	a.MustRun("send", "--steer", s.ID, "succeed")
	a.MustRun("wait", s.ID)
	_, notices := harness.AwaitNotices(t, a, "Finished")
	assert.NotContains(t, notices[:len(notices)-1], "pi: Finished", "a failed or cancelled turn is no finish")

	a.MustRun("set", s.ID, "--budget", "0.001")
	harness.AssertFails(t, a.Run("wait", s.ID), 1, "of its budget of $0.001")
}
