package agents

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestPiTurnSurvivesKillsOfTheCoreAndAnUpgrade(t *testing.T) {
	c := chat.StartPi(t)
	a := c.Andon
	c.TryTool(chat.PiBash("echo $PPID > before.pid"), api.Approve, "")
	earlier := len(c.Events("turn", "tool", "usage", "escalation"))

	t.Log("mid-stream")
	first := chat.PiBash("echo $$ > tool.pid; until [ -e go ]; do sleep 0.05; done; echo $PPID | tee after.pid")
	first.Text = []string{"before "}
	first.Hold = true
	first.Rest = []string{"and after"}
	c.Send("work", first)
	c.WatchDeltas()(api.DeltaMessage, "before ")
	a.Kill()
	a.Restart()
	c.WatchDeltas()(api.DeltaMessage, "before ")
	a.Kill()
	a.Model.Release()
	a.Restart()

	t.Log("at an approval")
	approval := c.AwaitOpen(api.Approval)
	a.Kill()
	harness.WithStandInRuntimes()(a) // Another build of andon stands in for an upgrade.
	a.Restart()
	assert.Equal(t, approval, c.AwaitOpen(api.Approval))
	c.Respond(approval, api.Approve, "", "")

	t.Log("mid-tool, which finishes while the core is down")
	c.AwaitPID("tool.pid")
	signal := c.Path("go")
	a.Kill()
	a.WriteFile(signal, "")
	a.Await("the tool's result to reach the model", func() bool { return len(a.Model.Requests()) == 4 })
	a.Model.Reply("done")
	a.Restart()
	c.AwaitTurn(api.OutcomeCompleted)

	assert.Equal(t, c.AwaitPID("before.pid"), c.AwaitPID("after.pid"), "Pi's pid")
	assert.Equal(t, []string{"try it", "tried", "work", "before and after", "done"}, c.MessageTexts())
	var types []string
	for _, event := range c.Events("turn", "tool", "usage", "escalation")[earlier:] {
		types = append(types, event.Type)
	}
	assert.Equal(t, []string{
		"turn.started", "usage.added", "tool.started", "escalation.opened", "escalation.closed", "tool.finished", "usage.added", "turn.finished",
	}, types)
	assert.Len(t, a.Model.Requests(), 4)
}

func TestPiThatIsKilledLeavesNoToolAndResumesWithItsHistory(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	c := chat.OpenPi(t, a, api.Settings{Approvals: api.AutoApprove})
	c.Configure(api.Settings{Model: model.PiOther})
	c.RunTurn("remember the walrus", model.Say("noted"))
	c.Send("work", chat.PiBash("echo $PPID > pi.pid; echo $$ > tool.pid; exec sleep 600"))
	tool := c.AwaitPID("tool.pid")

	require.NoError(t, syscall.Kill(c.AwaitPID("pi.pid"), syscall.SIGKILL))

	ended := c.AwaitStatus(api.Ended)
	assert.Contains(t, ended.Error, "exited with 137")
	assert.False(t, ended.Finished)
	assert.Equal(t, api.OutcomeCancelled, c.LastTool().Outcome)
	a.Await("the tool to end", func() bool { return syscall.Kill(tool, 0) != nil })

	c.Turns = len(c.Events("turn.finished"))
	a.MustRun("resume", c.ID)
	c.RunTurn("what was it?", model.Say("a walrus"))
	request := a.Model.LastRequest()
	assert.Equal(t, []string{"remember the walrus", "work", "what was it?"}, request.Texts(model.User))
	assert.Equal(t, "other", request.Model)
	assert.Equal(t, []string{"remember the walrus", "noted", "work", "what was it?", "a walrus"}, c.MessageTexts())
}
