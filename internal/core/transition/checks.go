package transition

import (
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/backlog"
	"github.com/andon/andon/internal/core/race"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/core/store"
)

// CheckBeadFree refuses to start or resume a session while another session is
// working on its bead. The entrants of one race share their bead.
func CheckBeadFree(v store.View, s session.Session) error {
	if s.Bead == "" {
		return nil
	}
	others, err := v.ForTenant(s.Tenant).Beads().Sessions(s.Repo)
	for _, other := range others {
		isWorking := other.Status != api.Ended && !backlog.HasCompletedBead(other)
		inSameRace := s.Race != "" && other.Race == s.Race
		if other.Bead == s.Bead && other.ID != s.ID && isWorking && !inSameRace {
			return api.Conflict(api.CodeBeadTaken, "session %s is working on %s already", other.ID, s.Bead).WithHint("open it, or stop it first")
		}
	}
	return err
}

// checkRemovalConflicts keeps a removal and a task that needs the session's files from being queued
// together. A removal drops the session's later tasks, so no such task may be accepted after the
// removal.
func checkRemovalConflicts(v store.View, s session.Session, tasks []api.Work) error {
	if s.Status != api.Ended {
		return nil
	}
	for _, work := range tasks {
		switch {
		case work.Remove != nil:
			return checkNoForkStarting(v, s.ID)
		case work.Kind().NeedsFiles:
			return CheckNotRemoving(v, s.ID)
		}
	}
	return nil
}

// CheckNotRemoving returns an error if the session's removal is queued or in progress.
func CheckNotRemoving(v store.View, sessionID string) error {
	removing, err := v.Tasks().IsRemoving(sessionID)
	if err == nil && removing {
		err = api.Conflict(api.CodeBeingRemoved, "the session is being removed")
	}
	return err
}

// checkNoForkStarting refuses to remove a session until its forks have copied its checkpoint and history.
func checkNoForkStarting(v store.View, sessionID string) error {
	forkID, err := v.Sessions().StartingFork(sessionID)
	if err == nil && forkID != "" {
		err = api.Conflict(api.CodeForkStarting, "its fork %s has yet to start", forkID).WithHint("wait for that, or stop the fork")
	}
	return err
}

// applyRaceState fills in the parts of an entrant's change that depend on the other entrants.
func applyRaceState(v store.View, s session.Session, change session.Change) (session.Change, error) {
	dependsOnRace := func(work api.Work) bool { return work.Start != nil || work.Bead != nil || work.Remove != nil }
	if s.Race == "" || !slices.ContainsFunc(change.Tasks, dependsOnRace) {
		return change, nil
	}
	r, entrants, err := ReadRace(v, s.Race)
	return race.ApplySharedState(r, entrants, s, change), err
}

// ReadRace returns a race as it is stored, and those of its entrants that have not been removed.
func ReadRace(v store.View, raceID string) (api.Race, []session.Session, error) {
	r, err := v.Races().Get(raceID)
	if err != nil {
		return r, nil, err
	}
	entrants, err := v.Races().Entrants(r)
	return r, entrants, err
}
