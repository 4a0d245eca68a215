package agent

import (
	"context"
	"fmt"

	"github.com/andon/andon/api"
)

// Budget is the part of a controller that adds up the session's cost, and stops the agent at the limit.
type Budget struct {
	c *Controller

	limitUSD float64 // zero means no limit
	spentUSD float64 // including earlier runs
}

// Spend journals usage. If the session has now spent its budget, the turn is cancelled.
func (b *Budget) Spend(usage api.Usage) {
	b.c.change(func() {
		b.c.record(api.UsageAdded{Usage: usage})
		b.spentUSD += usage.Cost()
		b.enforce()
	})
}

// IsSet reports whether the session has a budget. With a budget, a
// driver must refuse work whose cost it can't find out.
func (b *Budget) IsSet() bool {
	b.c.mu.Lock()
	defer b.c.mu.Unlock()
	return b.limitUSD > 0
}

func (b *Budget) setLimit(limitUSD float64) {
	b.limitUSD = limitUSD
	b.c.Escalations.withdrawAlert(api.CauseOverBudget)
	b.enforce()
}

// enforce fails the waiting messages, opens an alert and cancels the turn, if the budget is spent.
func (b *Budget) enforce() {
	isSpent := b.limitUSD > 0 && b.spentUSD >= b.limitUSD
	if !isSpent {
		return
	}
	reason := fmt.Sprintf("the session has spent $%.4g of its budget of $%.4g; raise the budget to go on", b.spentUSD, b.limitUSD)
	b.c.Inbox.failWaiting(reason)
	b.c.Escalations.alert(api.CauseOverBudget, "Over budget", reason)
	if !b.c.Turn.open {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), instructionTimeout)
		defer cancel()
		if err := b.c.cancel(ctx, reason); err != nil {
			b.c.Warn("can't stop the turn: %v", err)
		}
	}()
}
