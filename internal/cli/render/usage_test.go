package render

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestAnUnknownCostIsNeverShownAsZero(t *testing.T) {
	shell := api.Session{Agent: "shell"}
	unknown := api.Session{Agent: "codex"}
	known := api.Session{Agent: "pi", Usage: api.Usage{InputTokens: 1200, OutputTokens: 30, CostUSD: new(0.0042)}}

	assert.Empty(t, TotalUsage(api.UsageTotal{}, []api.Session{shell}))
	assert.Equal(t, "total: cost unknown", TotalUsage(api.UsageTotal{}, []api.Session{shell, unknown}))
	assert.Equal(t, "total: 2,400 tokens in, 60 out, cost $0.0084", TotalUsage(api.UsageTotal{}, []api.Session{shell, known, known}))
	assert.Equal(t, "total: 1,200 tokens in, 30 out, cost $0.0042, plus the unknown cost of 1 session", TotalUsage(api.UsageTotal{}, []api.Session{known, unknown}))
	rows := SessionTable([]api.Session{known, unknown}).rows
	assert.Subset(t, rows[1], []string{"1.2k", "$0.0042"})
	assert.Contains(t, rows[2], "unknown")
}
