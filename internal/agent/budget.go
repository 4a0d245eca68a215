package agent

import (
	"context"
	"fmt"

	"github.com/andon/andon/api"
)

// Spend adds to what the session has used. Past its budget, the turn is stopped.
func (d *Controller) Spend(usage api.Usage) {
	d.change(func() {
		d.record(api.UsageAdded{Usage: usage})
		d.SpentUSD += usage.Cost()
		d.checkBudget()
	})
}

// Budgeted reports whether the session has a budget, which a driver that can't
// learn the cost must refuse.
func (d *Controller) Budgeted() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.BudgetUSD > 0
}

func (d *Controller) overBudget() bool { return d.BudgetUSD > 0 && d.SpentUSD >= d.BudgetUSD }

func (d *Controller) checkBudget() {
	if !d.overBudget() {
		return
	}
	why := fmt.Sprintf("the session has spent $%.4g of its budget of $%.4g; raise the budget to go on", d.SpentUSD, d.BudgetUSD)
	d.dropWaiting(why)
	d.alert(api.CauseOverBudget, "Over budget", why)
	if d.inTurn {
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), instructLimit)
			defer cancel()
			if err := d.cancel(ctx, why); err != nil {
				d.Warn("can't stop the turn: %v", err)
			}
		}()
	}
}
