package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
)

func TestWaitSaysThatAResumedIdleAgentNeedsAMessage(t *testing.T) {
	c := startPi(t)
	c.send("work", piBash("touch file"))
	c.awaitOpen(api.Approval)
	c.Stop()
	c.resume()
	c.AwaitStatus(api.Idle)

	result := c.a.Run("wait", c.ID, "--timeout", "2s")

	assert.Equal(t, 124, result.Code)
	assert.Contains(t, result.Stderr, "`andon send "+c.ID+" continue`")
	c.a.Model.Script(model.Say("done"))
	c.a.MustRun("send", c.ID, "continue")
	c.a.MustRun("wait", c.ID)
}
