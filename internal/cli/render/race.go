package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// EntryResult describes how a race's entrant did.
func EntryResult(e api.Entry) string {
	switch {
	case e.Landing != nil:
		return Landing(*e.Landing)
	case e.Error != "":
		cause, _, _ := strings.Cut(e.Error, "\n")
		return string(e.State) + ": " + Excerpt(cause)
	case e.State != api.EntryFinished:
		return string(e.State)
	case e.Changes.Files == 0:
		return "changed nothing"
	}
	return checkText(e.CheckPassed, e.CheckOutput)
}

func checkText(passed *bool, output string) string {
	switch {
	case passed == nil:
		return "not checked"
	case *passed:
		return "passed the check"
	}
	lines := strings.Split(output, "\n")
	return "failed the check: " + Excerpt(strings.Join(lines[max(0, len(lines)-2):], " "))
}

// RankingTable returns a race's entrants, best first.
func RankingTable(race api.Race) Table {
	place := func(e api.Entry) int { return *cmp.Or(e.Rank, new(api.MaxEntrants+1)) }
	t := Table{Fit: true}
	t.Add("RANK", "ID", "AGENT", "CHANGES", "TIME", "COST", "RESULT")
	for _, e := range slices.SortedStableFunc(slices.Values(race.Entries), func(a, b api.Entry) int { return place(a) - place(b) }) {
		rank := "-"
		took := ""
		cost := ""
		if e.Rank != nil {
			rank = strconv.Itoa(*e.Rank)
		}
		if e.FinishedAt != nil {
			took = e.FinishedAt.Sub(race.CreatedAt).Round(time.Second).String()
		}
		if e.Usage.CostUSD != nil {
			cost = costText(e.Usage)
		}
		t.Add(rank, e.SessionID, strings.TrimSpace(e.Name+" "+e.Model), Changes(e.Changes), took, cost, EntryResult(e))
	}
	t.DropEmptyColumns()
	return t
}

// RaceTable returns the table of andon race ls.
func RaceTable(races []api.Race) Table {
	t := Table{Fit: true}
	t.Add("ID", "STATE", "ENTRANTS", "PICKED", "AGE", "TITLE")
	for _, r := range races {
		t.Add(r.ID, string(r.State), strconv.Itoa(len(r.Entries)), r.Winner, Age(time.Since(r.CreatedAt)), r.Title)
	}
	t.DropEmptyColumns()
	return t
}
