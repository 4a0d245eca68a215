// Package backlog joins what bd says of a repo's beads with what our sessions
// have done for them. It is free of I/O.
package backlog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// Work is what our sessions have done in a repo.
type Work struct {
	Sessions []session.Session // those with a bead, oldest first
	// Stranded are the beads whose removed sessions left a branch that is still not merged.
	Stranded map[string]bool
	// Unchanged has the ids of the sessions whose bead is closed, and whose diff was found empty.
	Unchanged map[string]bool
}

// Stage gives each bead its stage, and sorts them: ready ones first, and then by
// priority. It leaves out those that are closed and done with.
func Stage(beads []api.Bead, work Work) []api.Bead {
	work.Sessions = sinceReopening(beads, work)
	latest, unlanded := work.byBead()
	waitedFor := map[string]bool{}
	for _, bead := range beads {
		waitedFor[bead.ID] = bead.Status != api.BeadClosed || unlanded[bead.ID]
	}

	staged := []api.Bead{}
	for _, bead := range beads {
		if !waitedFor[bead.ID] {
			continue
		}
		s, hasSession := latest[bead.ID]
		bead.SessionID, bead.Labels = s.ID, append([]string{}, bead.Labels...)
		bead.BlockedBy = slices.DeleteFunc(append([]string{}, bead.BlockedBy...), func(id string) bool { return !waitedFor[id] })
		switch {
		case hasSession && s.IsAtWork():
			bead.Stage = api.StageRunning
		case bead.Status == api.BeadClosed:
			bead.Stage = api.StageUnmerged
		case hasSession && (s.Status != api.Ended || s.HasUnlandedWork()):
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
	slices.SortStableFunc(staged, func(a, b api.Bead) int { return cmp.Or(rank(a)-rank(b), a.Priority-b.Priority) })
	return staged
}

// byBead returns the session that represents each bead, and the beads whose work has not landed.
func (w Work) byBead() (latest map[string]session.Session, unlanded map[string]bool) {
	latest, unlanded = map[string]session.Session{}, map[string]bool{}
	maps.Copy(unlanded, w.Stranded)
	for _, s := range w.Sessions {
		held, ok := latest[s.Bead]
		if ok && s.Race != "" && s.Race == held.Race && w.stake(s) < w.stake(held) {
			continue
		}
		// A session that was refused the bead must not hide the one that has it.
		if !ok || s.Assignment != nil || held.Assignment == nil {
			latest[s.Bead] = s
			unlanded[s.Bead] = w.isUnlanded(s) || unlanded[s.Bead] && !s.LandedOnBase
		}
	}
	return latest, unlanded
}

func (w Work) isUnlanded(s session.Session) bool { return s.HasUnlandedWork() && !w.Unchanged[s.ID] }

// stake says which of a race's entrants speaks for its bead.
func (w Work) stake(s session.Session) int {
	return slices.Index([]bool{s.HasLost(), !w.isUnlanded(s) && !s.LandedOnBase, !s.IsAtWork(), true}, true)
}

func rank(bead api.Bead) int {
	if bead.Ready {
		return 0
	}
	return 1
}

// Plan says what a dispatch starts next. It never takes a bead that still has a
// session, however that ended, so a bead that fails waits for a human and does
// not loop. A failure counts against the limit until a human has seen to it.
func Plan(dispatch api.Dispatch, staged []api.Bead, work Work) api.DispatchPlan {
	plan := api.DispatchPlan{Dispatch: dispatch, Next: []api.Bead{}}
	for _, s := range work.Sessions {
		switch {
		case !isInProgress(s):
		case work.Unchanged[s.ID]:
			plan.Unneeded = append(plan.Unneeded, s.ID)
		default:
			plan.InProgress++
		}
	}
	for _, bead := range staged {
		if bead.Ready && bead.SessionID == "" && !work.Stranded[bead.ID] && dispatch.Wants(bead) && plan.InProgress+len(plan.Next) < dispatch.Max {
			plan.Next = append(plan.Next, bead)
		}
	}
	return plan
}

// isInProgress reports whether a session counts against its dispatch's limit.
func isInProgress(s session.Session) bool {
	return s.Dispatched && !s.LandedOnBase && (s.Status != api.Ended || len(s.Waiting) > 0 || s.EndReason == api.Exited && s.HasUnlandedWork())
}
