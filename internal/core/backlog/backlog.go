// Package backlog combines a repo's beads, as the bd issue tracker lists them, with
// what sessions have done for them. It runs in the core, and does no I/O.
// Start reading at AssignStages, and then at Plan.
package backlog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// Work is what sessions have done for the beads of a repo.
type Work struct {
	Sessions []session.Session // the sessions that have a bead, oldest first
	// UnmergedBeads has the beads whose removed sessions left a branch that is still not merged.
	UnmergedBeads map[string]bool
	// UnchangedSessions has the ids of the sessions whose bead is closed, and whose diff was found empty.
	UnchangedSessions map[string]bool
}

// AssignStages sets the stage of each bead, and sorts them: ready ones first, and then by
// priority. It leaves out the beads that are closed and have no unlanded work.
func AssignStages(beads []api.Bead, work Work) []api.Bead {
	work.Sessions = sessionsSinceReopening(beads, work)
	latest, unlanded := work.byBead()
	isPending := map[string]bool{}
	for _, bead := range beads {
		isPending[bead.ID] = bead.Status != api.BeadClosed || unlanded[bead.ID]
	}

	staged := []api.Bead{}
	for _, bead := range beads {
		if !isPending[bead.ID] {
			continue
		}
		s, hasSession := latest[bead.ID]
		bead.SessionID = s.ID
		bead.Labels = append([]string{}, bead.Labels...)
		bead.BlockedBy = slices.DeleteFunc(append([]string{}, bead.BlockedBy...), func(id string) bool { return !isPending[id] })
		switch {
		case hasSession && isWorking(s):
			bead.Stage = api.StageRunning
		case bead.Status == api.BeadClosed:
			bead.Stage = api.StageUnmerged
		case hasSession && (s.Status != api.Ended || HasUnlandedWork(s)):
			bead.Stage = api.StageReview
		case len(bead.BlockedBy) > 0:
			bead.Stage = api.StageBlocked
		case bead.Ready:
			bead.Stage = api.StageReady
		default:
			bead.Stage = api.StageOther
		}
		bead.Ready = bead.Stage == api.StageReady
		staged = append(staged, bead)
	}
	slices.SortStableFunc(staged, func(a, b api.Bead) int { return cmp.Or(readyFirst(a)-readyFirst(b), a.Priority-b.Priority) })
	return staged
}

// byBead returns the session that represents each bead, and the beads whose work has not landed.
func (w Work) byBead() (latest map[string]session.Session, unlanded map[string]bool) {
	latest = map[string]session.Session{}
	unlanded = map[string]bool{}
	maps.Copy(unlanded, w.UnmergedBeads)
	for _, s := range w.Sessions {
		current, ok := latest[s.Bead]
		if ok && s.Race != "" && s.Race == current.Race && w.relevance(s) < w.relevance(current) {
			continue
		}
		// A session that failed to claim the bead must not hide the session that did claim it.
		if !ok || s.Assignment != nil || current.Assignment == nil {
			latest[s.Bead] = s
			unlanded[s.Bead] = w.isUnlanded(s) || unlanded[s.Bead] && !s.LandedOnBase
		}
	}
	return latest, unlanded
}

func (w Work) isUnlanded(s session.Session) bool {
	return HasUnlandedWork(s) && !w.UnchangedSessions[s.ID]
}

// relevance scores the entrants of a race. The one with the highest score represents the bead.
func (w Work) relevance(s session.Session) int {
	const (
		lost = iota
		hasNoWork
		hasWork
		stillWorking
	)
	switch {
	case s.HasLost():
		return lost
	case !w.isUnlanded(s) && !s.LandedOnBase:
		return hasNoWork
	case !isWorking(s):
		return hasWork
	}
	return stillWorking
}

// readyFirst returns a sort key that puts ready beads before the others.
func readyFirst(bead api.Bead) int {
	if bead.Ready {
		return 0
	}
	return 1
}

// Plan returns what a dispatch starts next. It skips any bead that still has a session, no matter
// how that session ended. So a bead that fails waits for a human and is not retried in a loop.
// A failed session counts against the limit until a human has dealt with its alert.
func Plan(dispatch api.Dispatch, staged []api.Bead, work Work) api.DispatchPlan {
	plan := api.DispatchPlan{Dispatch: dispatch, Next: []api.Bead{}}
	for _, s := range work.Sessions {
		switch {
		case !isInProgress(s):
		case work.UnchangedSessions[s.ID]:
			plan.Unneeded = append(plan.Unneeded, s.ID)
		default:
			plan.InProgress++
		}
	}
	for _, bead := range staged {
		if bead.Ready && bead.SessionID == "" && !work.UnmergedBeads[bead.ID] && dispatch.Wants(bead) && plan.InProgress+len(plan.Next) < dispatch.Max {
			plan.Next = append(plan.Next, bead)
		}
	}
	return plan
}

// isInProgress reports whether a session counts against its dispatch's limit.
func isInProgress(s session.Session) bool {
	return s.Dispatched && !s.LandedOnBase && (s.Status != api.Ended || len(s.Waiting) > 0 || s.EndReason == api.Exited && HasUnlandedWork(s))
}
