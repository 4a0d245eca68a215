package agents

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

func TestPiStopsAtItsBudgetUntilItIsRaised(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	c := chat.OpenPi(t, a, api.Settings{BudgetUSD: 1.5 * model.PiReplyUSD})

	c.Send("spend", chat.PiWrite("a", "a"), chat.PiBash("touch ran"))
	c.AwaitTurn(api.OutcomeCancelled)
	c.AwaitAlert(api.CauseOverBudget)
	assert.NoFileExists(t, c.Path("ran"))
	assert.Contains(t, c.AwaitSettled(c.Send("more")).Error, "raise the budget")
	assert.Len(t, a.Model.Requests(), 2)

	c.Configure(api.Settings{BudgetUSD: 1})
	c.RunTurn("go on", model.Say("done"))
	assert.Empty(t, c.Get().Waiting)
	assert.InDelta(t, 3*model.PiReplyUSD, c.Get().Usage.Cost(), 1e-9)

	t.Log("switching models does not get around the budget")
	c.Configure(api.Settings{Model: model.PiUnpriced})
	c.AwaitWarning("a budget can't be enforced")
	assert.Equal(t, model.PiPriced, c.Get().Model)
}

func TestPiModelIsChosenAndAnUnknownCostIsNotZero(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	c := chat.OpenPi(t, a, api.Settings{Model: model.PiUnpriced})
	assert.ElementsMatch(t, []string{model.PiPriced, model.PiOther, model.PiUnpriced}, harness.AwaitPayload[api.ModelsListed](c.Session, 1).Models)

	c.RunTurn("free?", model.Say("who knows"))
	assert.Equal(t, "unpriced", a.Model.LastRequest().Model)
	assert.Equal(t, api.Usage{InputTokens: 1000, OutputTokens: 100}, c.Get().Usage)

	t.Log("a budget that comes later stops the turn, and no other starts")
	held := chat.PiBash("touch ran")
	held.Hold = true
	c.Send("work", held)
	a.Model.AwaitHeld()
	c.Configure(api.Settings{BudgetUSD: 1, Model: "scripted/missing"})
	c.AwaitWarning("not one that Pi offers")
	a.Model.Release()
	assert.Contains(t, c.AwaitTurn(api.OutcomeFailed), "a budget can't be enforced")
	refused := c.Send("more")
	assert.Contains(t, c.AwaitTurn(api.OutcomeFailed), "no prices for scripted/unpriced")
	assert.Equal(t, api.MessageFailed, c.AwaitSettled(refused).State)

	c.Configure(api.Settings{Model: model.PiOther})
	c.RunTurn("and now?", model.Say("priced"))
	assert.Equal(t, "other", a.Model.LastRequest().Model)
	assert.Equal(t, model.PiOther, c.Get().Model)

	t.Log("a session can't start with such a budget")
	s := a.Create(api.NewSession{Agent: "pi", Prompt: "hello", Settings: api.Settings{Model: model.PiUnpriced, BudgetUSD: 1}})
	assert.Contains(t, s.AwaitStatus(api.Ended).Error, "a budget can't be enforced")
	assert.Len(t, a.Model.Requests(), 3)
}

func TestTheCLIStillExplainsASpentBudgetAfterItsAlertIsDismissed(t *testing.T) {
	a := harness.Start(t, harness.WithPi())
	c := chat.OpenPi(t, a, api.Settings{BudgetUSD: model.PiReplyUSD / 2})
	c.Send("spend", chat.PiBash("touch ran"))
	assert.Contains(t, c.AwaitTurn(api.OutcomeCancelled), "of its budget")
	c.Respond(c.AwaitAlert(api.CauseOverBudget), api.Approve, "", "")

	advice := "andon set " + c.ID + " --budget"
	assert.Contains(t, a.MustRun("ls"), "over budget")
	assert.Contains(t, a.MustRun("show", c.ID), advice)
	assert.Contains(t, a.Run("wait", c.ID).Stderr, advice)
	assert.Contains(t, a.Run("send", c.ID, "more").Stderr, advice)

	a.MustRun("set", c.ID, "--budget", "1")
	c.RunTurn("go on", model.Say("done"))
	assert.NotContains(t, a.MustRun("show", c.ID), advice)
}
