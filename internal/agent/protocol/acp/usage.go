package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

// usage reports the agent's cost and tokens to the controller's budget.
type usage struct{ d *Driver }

func (u *usage) isCountedElsewhere() bool {
	return u.d.quirks.ReportsUsage != nil && u.d.quirks.ReportsUsage()
}

// countCost journals the growth of the agent's total cost for the conversation.
// A total of zero is ignored: agents report that for a model whose prices they don't know.
func (u *usage) countCost(total *sdk.Cost) {
	if total == nil || total.Currency != "USD" || total.Amount <= 0 {
		return
	}
	d := u.d
	const roundingError = 1e-9
	added := total.Amount - d.saved.CountedUSD
	if added < -roundingError { // The agent has started to count from zero again.
		added = total.Amount
	}
	if added < roundingError {
		return
	}
	if d.turns.current != nil {
		d.turns.current.hasCost = true
	}
	d.saved.CountedUSD = total.Amount
	d.saved.save()
	if !u.isCountedElsewhere() {
		d.controller.Budget.Spend(api.Usage{CostUSD: &added})
	}
}

// countTokens journals the tokens of one prompt.
func (u *usage) countTokens(used *sdk.Usage) {
	if used == nil || u.isCountedElsewhere() {
		return
	}
	tokens := api.Usage{InputTokens: used.InputTokens, OutputTokens: used.OutputTokens + valueOf(used.ThoughtTokens)}
	// Some agents include cached tokens in their input tokens, and some don't. Only the total shows which.
	cached := valueOf(used.CachedReadTokens) + valueOf(used.CachedWriteTokens)
	if used.TotalTokens >= used.InputTokens+cached+used.OutputTokens {
		tokens.InputTokens += cached
	}
	if tokens == (api.Usage{}) {
		return
	}
	if p := u.d.turns.current; p != nil && p.hasCost {
		tokens.CostUSD = new(0.0) // countCost has journaled their cost, and nil would mean that it is unknown.
	}
	u.d.controller.Budget.Spend(tokens)
}
