package agents

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestWaitSaysThatAResumedIdleAgentNeedsAMessage(t *testing.T) {
	c := chat.StartPi(t)
	c.Send("work", chat.PiBash("touch file"))
	c.AwaitOpen(api.Approval)
	c.Stop()
	c.Resume()
	c.AwaitStatus(api.Idle)

	result := c.Andon.Run("wait", c.ID, "--timeout", "2s")

	assert.Equal(t, 124, result.Code)
	assert.Contains(t, result.Stderr, "`andon send "+c.ID+" continue`")
	c.Andon.Model.Script(model.Say("done"))
	c.Andon.MustRun("send", c.ID, "continue")
	c.Andon.MustRun("wait", c.ID)
}
