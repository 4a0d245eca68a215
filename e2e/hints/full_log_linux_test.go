package hints

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/storefile"
)

// When the log is full, a cancel goes straight to the session's holder, which has its own hint.
func TestAnAgentThatIgnoresACancelOnAFullDiskIsStoppedAsAdvised(t *testing.T) {
	a := harness.Start(t, harness.WithACPStandIn())
	s := a.NewSession("standin", strings.Repeat("deaf\n", 500))
	s.AwaitStatus(api.Working)
	agent := harness.ProcessesOf(t, s)
	free := storefile.LimitSize(t, a, 0)
	harness.AssertFails(t, a.Run("cancel", s.ID), 1, "stop the session instead")

	a.MustRun("stop", s.ID)

	free()
	assert.Equal(t, api.Stopped, s.AwaitStatus(api.Ended).EndReason)
	harness.AssertAllEnded(t, agent)
}
