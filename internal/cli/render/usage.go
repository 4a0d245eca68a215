package render

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/andon/andon/api"
)

func hasUsage(s api.Session) bool { return s.Spending() != nil }

func tokensText(u api.Usage) string {
	if u.InputTokens+u.OutputTokens == 0 {
		return "-"
	}
	return strings.ReplaceAll(humanize.SIWithDigits(float64(u.InputTokens+u.OutputTokens), 1, ""), " ", "")
}

// costText marks a partial cost with a plus sign, which fits in a column.
func costText(u api.Usage) string {
	switch {
	case u.CostUSD == nil:
		return "unknown"
	case u.Partial:
		return dollarsText(*u.CostUSD) + "+"
	}
	return dollarsText(*u.CostUSD)
}

// dollarsText formats an amount, with more digits for a small one so that it does not round to zero.
func dollarsText(amount float64) string {
	if amount > 0 && amount < 0.1 {
		return "$" + humanize.FtoaWithDigits(max(amount, 0.0001), 4)
	}
	return fmt.Sprintf("$%.2f", amount)
}

func usageText(u api.Usage) string {
	cost := "cost " + costText(u)
	if u.Partial && u.CostUSD != nil {
		cost = "cost at least " + dollarsText(*u.CostUSD) + " (some tokens had no price)"
	}
	if u.InputTokens+u.OutputTokens == 0 {
		return cost
	}
	return fmt.Sprintf("%s tokens in, %s out, %s", humanize.Comma(u.InputTokens), humanize.Comma(u.OutputTokens), cost)
}

// TotalUsage returns the total tokens and cost of the listed sessions and the removed sessions. It returns "" if none
// of them is an agent.
func TotalUsage(removed api.UsageTotal, sessions []api.Session) string {
	total := removed
	for _, s := range sessions {
		if usage := s.Spending(); usage != nil {
			total = total.Plus(*usage)
		}
	}
	label := "total"
	if removed.Sessions > 0 {
		label += " with " + english.Plural(removed.Sessions, "removed session", "")
	}
	switch {
	case total.Sessions == 0:
		return ""
	case total.Unknown == 0 || total.Unknown == total.Sessions:
		return label + ": " + usageText(total.Usage)
	}
	return fmt.Sprintf("%s: %s, plus the unknown cost of %s", label, usageText(total.Usage), english.Plural(total.Unknown, "session", ""))
}

// Settings lists the settings that are not empty.
func Settings(settings api.Settings) string {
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
