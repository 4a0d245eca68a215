package agent_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/agentconfig"
)

func TestMessagesWaitForTheTurnToEndAndASteerDoesNot(t *testing.T) {
	withController(t, agentconfig.Config{Prompt: &api.Delivery{MessageID: "first", Text: "first"}}, func(f *fixture) {
		f.send("first", false) // The core sends the prompt as a message too.
		f.send("second", false)
		assert.Empty(f.t, f.driverCalls(), "before it is ready")

		f.Ready()
		assert.Equal(f.t, []string{"first"}, f.driverCalls())
		f.send("steer", true)
		assert.Equal(f.t, []string{"first", "steer"}, f.driverCalls())
		f.Turn.End(api.OutcomeCompleted, "")
		assert.Equal(f.t, []string{"first", "steer", "second"}, f.driverCalls())
		assert.Len(f.t, f.messageStates(), 3)
	})
}

func TestRepeatedInstructionIsFollowedOnce(t *testing.T) {
	withController(t, agentconfig.Config{}, func(f *fixture) {
		f.Ready()
		for range 2 {
			require.NoError(f.t, f.Execute(f.t.Context(), api.Instruction{ID: 7, Deliver: &api.Delivery{MessageID: "m", Text: "m", Steer: true}}))
		}
		assert.Equal(f.t, []string{"m"}, f.driverCalls())
	})
}

func TestNoMessageIsDeliveredWhileAHumanIsAsked(t *testing.T) {
	withController(t, agentconfig.Config{}, func(f *fixture) {
		f.Ready()
		id, answered := f.ask(f.t.Context(), api.Question)
		f.send("steer", true)
		assert.Empty(f.t, f.driverCalls())

		answer := api.Answer{Decision: api.Reply, Text: "blue"}
		f.follow(api.Instruction{Answer: &api.AnswerTo{EscalationID: id, Answer: answer}})
		assert.Equal(f.t, answer, <-answered)
		assert.Equal(f.t, []string{"steer"}, f.driverCalls())
	})
}

func TestAMessageIsSettledByTheDriversResult(t *testing.T) {
	withController(t, agentconfig.Config{}, func(f *fixture) {
		f.Ready()
		f.refuse(errors.New("no"))
		f.send("refused", false)
		f.refuse(agent.ErrUncertain)
		f.send("unheard", false)
		f.refuse(agent.ErrNotNow)
		f.send("early", false)
		time.Sleep(time.Minute)
		assert.NotContains(f.t, f.messageStates(), "early")
		f.refuse(nil)
		time.Sleep(time.Minute)

		assert.Equal(f.t, map[string]api.MessageState{
			"refused": api.MessageFailed, "unheard": api.MessageUncertain, "early": api.MessageDelivered,
		}, f.messageStates())
	})
}

func TestCancelDropsWaitingMessagesAndApprovals(t *testing.T) {
	withController(t, agentconfig.Config{}, func(f *fixture) {
		f.Turn.Start()
		f.send("waiting", false)
		_, answered := f.ask(f.t.Context(), api.Approval)

		f.follow(api.Instruction{Cancel: true})
		f.Turn.End(api.OutcomeCancelled, "")

		assert.Equal(f.t, api.Deny, (<-answered).Decision)
		assert.Equal(f.t, []string{"cancel"}, f.driverCalls())
		assert.Equal(f.t, api.MessageFailed, f.messageStates()["waiting"])
	})
}

func TestBudgetCountsEarlierRunsAndStopsTheTurn(t *testing.T) {
	withController(t, agentconfig.Config{BudgetUSD: 3, SpentUSD: 1}, func(f *fixture) {
		f.Turn.Start()
		f.Budget.Spend(api.Usage{CostUSD: new(1.5)})
		assert.Empty(f.t, f.driverCalls())
		f.Budget.Spend(api.Usage{CostUSD: new(0.5)})
		assert.Equal(f.t, []string{"cancel"}, f.driverCalls())
		f.Turn.End(api.OutcomeCancelled, "")

		f.follow(api.Instruction{Configure: &api.Settings{BudgetUSD: 2}})
		f.send("over budget", false)
		assert.Equal(f.t, []api.Cause{api.CauseOverBudget}, f.alerts())

		f.follow(api.Instruction{Configure: &api.Settings{BudgetUSD: 4}})
		f.send("paid for", false)
		assert.Empty(f.t, f.alerts())
		assert.Equal(f.t, map[string]api.MessageState{"over budget": api.MessageFailed, "paid for": api.MessageDelivered}, f.messageStates())

		f.follow(api.Instruction{Configure: &api.Settings{NoBudget: true}})
		f.Budget.Spend(api.Usage{CostUSD: new(100.0)})
		assert.Empty(f.t, f.alerts())
	})
}
