package render

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/api"
)

// Status returns what a session is doing, or how it ended. A guessed status ends in a question mark.
func Status(s api.Session) string {
	switch {
	case s.Status == api.Ended:
		return endText(s.EndReason, s.ExitCode)
	case s.Status == api.Idle && s.IsOverBudget():
		return "over budget"
	case s.StatusGuessed:
		return string(s.Status) + "?"
	}
	return string(s.Status)
}

func endText(reason api.EndReason, code *int) string {
	if reason == api.Exited && code != nil {
		return fmt.Sprintf("exited %d", *code)
	}
	return string(reason)
}

// BudgetHint says how to continue a session that has spent its budget. It returns "" for any other session.
func BudgetHint(s api.Session) string {
	if !s.IsOverBudget() {
		return ""
	}
	return fmt.Sprintf("to go on, raise the budget with `andon set %s --budget DOLLARS`, then send a message", s.ID)
}

// InspectCommand returns the command that shows what a session's agent is doing. For a Pi or ACP session that is
// its log, because its terminal has only a shell in it.
func InspectCommand(s api.Session) string {
	if s.Protocol == api.ProtocolPi || s.Protocol == api.ProtocolACP {
		return "andon logs " + s.ID
	}
	return "andon attach " + s.ID
}

// activityWidth limits the NOW column, to leave room for the title. The reason that a session is queued may be
// twice as wide.
const activityWidth = 36

// SessionTable returns the table of andon ls.
func SessionTable(sessions []api.Session) Table {
	t := Table{Fit: true, optional: []string{"TOKENS", "AGE", "REPO", "CONFLICTS", "BEAD", "COST", "CHANGES", "AGENT", "NOW"}}
	t.Add("ID", "STATUS", "AGENT", "REPO", "BEAD", "CHANGES", "CONFLICTS", "TOKENS", "COST", "AGE", "NOW", "TITLE")
	for _, s := range sessions {
		var tokens, cost string
		if hasUsage(s) {
			tokens = tokensText(s.Usage)
			cost = costText(s.Usage)
		}
		var sides []string
		for _, clash := range s.Conflicts {
			sides = append(sides, conflictSource(clash))
		}
		t.Add(s.ID, Status(s), s.Agent, filepath.Base(s.Repo), s.Bead, Changes(s.Changes), conflictSourcesText(sides), tokens, cost,
			Age(time.Since(s.CreatedAt)), ansi.Truncate(Escape(activityText(s)), max(activityWidth, min(len(s.QueueReason), 2*activityWidth)), "…"), s.Title)
	}
	t.DropEmptyColumns()
	return t
}

// conflictSourcesText abbreviates a list of conflicting sessions to keep its column narrow. `andon show` lists them all.
func conflictSourcesText(sides []string) string {
	if len(sides) > 2 {
		return fmt.Sprintf("%s +%d", sides[0], len(sides)-1)
	}
	return strings.Join(sides, " ")
}

// activityText returns the NOW column. Anything that waits for a person comes before what the agent is doing.
func activityText(s api.Session) string {
	switch {
	case s.QueueReason != "":
		return s.QueueReason
	case s.EndReason == api.Failed && s.Error != "":
		cause, _, _ := strings.Cut(s.Error, "\n")
		return cause
	case len(s.Waiting) > 1:
		return fmt.Sprintf("%d wait: %s", len(s.Waiting), s.Waiting[0].Title)
	case len(s.Waiting) == 1:
		return fmt.Sprintf("%s: %s", s.Waiting[0].Kind, s.Waiting[0].Title)
	case s.Landing.UnderWay(), s.Landing != nil && s.Landing.State != api.LandRefused && s.Status != api.Working: // A failed landing has an alert instead.
		return Landing(*s.Landing)
	case s.LastTurn != nil && s.LastTurn.Outcome != api.OutcomeCompleted:
		return "turn " + string(s.LastTurn.Outcome)
	case s.Finished:
		return "finished"
	}
	return s.Activity
}
