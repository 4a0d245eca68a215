package agent_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/agentconfig"
)

func TestAnAgentDoesNotResumeCancelledWorkUntilItGetsAMessage(t *testing.T) {
	withController(t, agentconfig.Config{Dir: t.TempDir()}, func(f *fixture) {
		f.Ready()
		f.send("begin", false)
		f.follow(api.Instruction{Cancel: true})
		f.Turn.End(api.OutcomeCancelled, "")

		f.Turn.StartWithoutSettling()
		assert.Equal(f.t, []string{"begin", "cancel", "cancel"}, f.driverCalls())
		answer, err := f.Policy.Authorize(f.t.Context(), agent.ToolUse{ToolStarted: api.ToolStarted{Kind: api.ToolEdit}, Paths: []string{"file"}})
		require.NoError(f.t, err)
		assert.Equal(f.t, api.Deny, answer.Decision)
		f.Turn.End(api.OutcomeCompleted, "")

		f.send("go on", false)
		f.Turn.End(api.OutcomeCompleted, "")
		f.Turn.StartWithoutSettling()
		f.Turn.End(api.OutcomeCompleted, "")
		var outcomes []api.Outcome
		for _, finished := range journaled[api.TurnFinished](f) {
			outcomes = append(outcomes, finished.Outcome)
		}
		assert.Equal(f.t, []api.Outcome{api.OutcomeCancelled, api.OutcomeCancelled, api.OutcomeCompleted, api.OutcomeCompleted}, outcomes)
	})
}

func TestATurnThatOnlyWaitsForBackgroundWorkStalls(t *testing.T) {
	withController(t, agentconfig.Config{}, func(f *fixture) {
		f.Ready()
		f.send("begin", false)
		f.Turn.Pause(agent.AwaitingTasks)
		time.Sleep(stallAfter)
		assert.Equal(f.t, []api.Cause{api.CauseStalled}, f.alerts())
		assert.Contains(f.t, journaled[api.EscalationOpened](f)[0].Detail, "in the background")
	})
}
