package cli

import (
	"fmt"

	"github.com/andon/andon/api"
)

// budgetAdvice says how to go on with a session that has spent its budget. It is empty for any other.
func budgetAdvice(s api.Session) string {
	if !s.IsOverBudget() {
		return ""
	}
	return fmt.Sprintf("to go on, raise the budget with `andon set %s --budget DOLLARS`, then send a message", s.ID)
}
