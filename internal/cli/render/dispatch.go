package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/andon/andon/api"
)

// DispatchTable returns a repo's dispatch settings, and the beads that start next.
func DispatchTable(plan api.DispatchPlan, dryRun bool) Table {
	t := Table{Fit: true}
	t.AddFact("repo", Path(plan.Repo))
	t.AddFact("dispatch", dispatchText(plan, dryRun))
	t.AddFact("base", baseText(plan.Dispatch, dryRun))
	t.AddFact("agent", plan.Agent)
	t.AddFact("settings", Settings(plan.Settings))
	t.AddFact("labels", strings.Join(plan.Labels, ", "))
	t.AddFact("not labels", strings.Join(plan.ExcludeLabels, ", "))
	if plan.Land {
		t.AddFact("finished work", fmt.Sprintf("lands on the base by %s, without review, once the check passes", cmp.Or(plan.Strategy, api.Squash)))
	} else {
		t.AddFact("finished work", "waits for you to review it and land it on the base")
	}
	t.AddFact("in progress", fmt.Sprintf("%d of at most %d", plan.InProgress, plan.Max))
	t.AddFact("problem", strings.Split(plan.Problem, "\n")...)
	if dryRun {
		t.AddFact("would start", nextBeadLines(plan)...)
	} else if plan.Enabled && !plan.Paused && plan.Problem == "" {
		t.AddFact("starts now", nextBeadLines(plan)...)
	}
	return t
}

func baseText(d api.Dispatch, dryRun bool) string {
	if d.BaseFromCheckout && !d.Enabled && !dryRun {
		return "the branch that is checked out when you turn it on"
	}
	return d.Base
}

func dispatchText(plan api.DispatchPlan, dryRun bool) string {
	switch {
	case dryRun:
		return "a dry run: nothing was changed"
	case plan.Paused:
		return "paused: nothing starts, lands or is sent back"
	case plan.Enabled:
		return "on"
	case plan.InProgress > 0:
		return "draining: nothing new starts, and the rest is seen through"
	}
	return "off"
}

func nextBeadLines(plan api.DispatchPlan) (lines []string) {
	for _, bead := range plan.Next {
		lines = append(lines, fmt.Sprintf("%s  %s  %s", bead.ID, Priority(bead), bead.Title))
	}
	switch {
	case len(lines) > 0:
		return lines
	case plan.InProgress >= plan.Max:
		return []string{"nothing, until a session lands or is stopped"}
	}
	return []string{"nothing, until a bead is ready"}
}
