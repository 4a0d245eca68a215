package mcp

import "github.com/andon/andon/api"

// summary is the part of a session that a model needs. The rest would only fill its context.
type summary struct {
	ID            string        `json:"id"`
	Title         string        `json:"title"`
	Agent         string        `json:"agent"`
	Bead          string        `json:"bead,omitempty"`
	Status        api.Status    `json:"status"`
	StatusGuessed bool          `json:"status_guessed,omitempty"`
	Finished      bool          `json:"finished"`
	Activity      string        `json:"activity,omitempty"`
	Waiting       []api.Waiting `json:"waiting,omitempty" jsonschema:"What waits for a human."`
	Branch        string        `json:"branch,omitempty"`
	Changes       api.Changes   `json:"changes"`
	CostUSD       *float64      `json:"cost_usd" jsonschema:"Null if it is not known."`
	CostPartial   bool          `json:"cost_partial,omitempty" jsonschema:"Some tokens had no price, so the real cost is higher."`
	EndReason     api.EndReason `json:"end_reason,omitempty"`
	ExitCode      *int          `json:"exit_code,omitempty"`
	Error         string        `json:"error,omitempty"`
}

func summarize(s api.Session) summary {
	result := summary{
		ID: s.ID, Title: s.Title, Agent: s.Agent, Bead: s.Bead, Status: s.Status, StatusGuessed: s.StatusGuessed, Finished: s.Finished,
		Activity: s.Activity, Waiting: s.Waiting, Changes: s.Changes, CostUSD: s.Usage.CostUSD, CostPartial: s.Usage.Partial,
		EndReason: s.EndReason, ExitCode: s.ExitCode, Error: s.Error,
	}
	if s.Worktree != nil {
		result.Branch = s.Worktree.Branch
	}
	return result
}

// summarizeResult is like summarize, but takes both results of a client call.
func summarizeResult(s api.Session, err error) (summary, error) { return summarize(s), err }
