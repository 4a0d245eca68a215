package cli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/andon/andon/api"
)

// spends leaves out shells and plain commands, which use no model that we know of, and agents that never started.
func spends(s api.Session) bool {
	return s.Usage != api.Usage{} || !s.IsPlain() && (s.EndReason != api.Failed || s.Turns > 0)
}

func tokensText(u api.Usage) string {
	if u.InputTokens+u.OutputTokens == 0 {
		return "-"
	}
	return strings.ReplaceAll(humanize.SIWithDigits(float64(u.InputTokens+u.OutputTokens), 1, ""), " ", "")
}

func costText(u api.Usage) string {
	if u.CostUSD == nil {
		return "unknown"
	}
	return dollarsText(*u.CostUSD)
}

// dollarsText does not round a small cost to nothing.
func dollarsText(amount float64) string {
	if amount > 0 && amount < 0.1 {
		return "$" + humanize.FtoaWithDigits(max(amount, 0.0001), 4)
	}
	return fmt.Sprintf("$%.2f", amount)
}

func usageText(u api.Usage) string {
	if u.InputTokens+u.OutputTokens == 0 {
		return "cost " + costText(u)
	}
	return fmt.Sprintf("%s tokens in, %s out, cost %s", humanize.Comma(u.InputTokens), humanize.Comma(u.OutputTokens), costText(u))
}

// totalText is empty if none of the sessions spends anything.
func totalText(sessions []api.Session) string {
	var total api.Usage
	var counted, unknown int
	for _, s := range sessions {
		if spends(s) {
			total, counted = total.Plus(s.Usage), counted+1
			if s.Usage.CostUSD == nil {
				unknown++
			}
		}
	}
	switch {
	case counted == 0:
		return ""
	case unknown == 0 || unknown == counted:
		return "total: " + usageText(total)
	}
	return fmt.Sprintf("total: %s, plus the unknown cost of %s", usageText(total), english.Plural(unknown, "session", ""))
}

func settingsText(settings api.Settings) string {
	var parts []string
	if settings.Model != "" {
		parts = append(parts, "model "+settings.Model)
	}
	if settings.Approvals != "" {
		parts = append(parts, "approvals "+string(settings.Approvals))
	}
	if settings.BudgetUSD > 0 {
		parts = append(parts, "budget "+dollarsText(settings.BudgetUSD))
	}
	if settings.NoBudget {
		parts = append(parts, "no budget")
	}
	return strings.Join(parts, ", ")
}
