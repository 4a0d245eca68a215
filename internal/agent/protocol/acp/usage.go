package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

// countCost takes the agent's total for the conversation. A total of zero is
// what agents give for a model whose prices they don't know.
func (d *driver) countCost(total *sdk.Cost) {
	if total == nil || total.Currency != "USD" || total.Amount <= 0 {
		return
	}
	const rounding = 1e-9
	added := total.Amount - d.memory.CountedUSD
	if added < -rounding { // It has begun to count anew.
		added = total.Amount
	}
	if added < rounding {
		return
	}
	if d.prompt != nil {
		d.prompt.priced = true
	}
	d.memory.CountedUSD = total.Amount
	d.remember()
	if !d.plugged.Load() { // The plugin has told it already.
		d.desk.Spend(api.Usage{CostUSD: &added})
	}
}

// countTokens takes one prompt's tokens.
func (d *driver) countTokens(used *sdk.Usage) {
	if used == nil || d.plugged.Load() {
		return
	}
	usage := api.Usage{InputTokens: used.InputTokens, OutputTokens: used.OutputTokens + valueOf(used.ThoughtTokens)}
	// Only the total shows whether an agent counts cached tokens apart from its input.
	if cached := valueOf(used.CachedReadTokens) + valueOf(used.CachedWriteTokens); used.TotalTokens >= used.InputTokens+cached+used.OutputTokens {
		usage.InputTokens += cached
	}
	if usage != (api.Usage{}) {
		if d.prompt != nil && d.prompt.priced {
			usage.CostUSD = new(0.0) // Its cost was reported separately.
		}
		d.desk.Spend(usage)
	}
}
