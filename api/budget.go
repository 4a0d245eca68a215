package api

import "fmt"

// IsOverBudget reports whether the session takes no more messages until its budget is raised.
func (s Session) IsOverBudget() bool { return s.BudgetUSD > 0 && s.Usage.Cost() >= s.BudgetUSD }

// BudgetSummary says how much of its budget the session has spent.
func (s Session) BudgetSummary() string {
	return fmt.Sprintf("the session has spent $%.4g of its budget of $%.4g", s.Usage.Cost(), s.BudgetUSD)
}
