package race

import (
	"cmp"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// ApplySharedState edits one entrant's change so that it agrees with the two things that all
// entrants share: the starting commit and the bead. Every entrant starts from the first
// commit that was reported. The bead is released only by the last entrant that needs it.
func ApplySharedState(race api.Race, entrants []session.Session, s session.Session, change session.Change) session.Change {
	for i, event := range change.Events {
		if pinned, ok := event.(api.RacePinned); ok {
			race.Commit = cmp.Or(race.Commit, pinned.Commit)
			change.Events[i] = api.RacePinned{Commit: race.Commit}
		}
	}
	othersNeedBead := slices.ContainsFunc(entrants, func(other session.Session) bool { return other.ID != s.ID && needsBead(other) })
	if othersNeedBead {
		releasesBead := func(work api.Work) bool { return work.Bead != nil && work.Bead.CloseAs == "" }
		change.Tasks = slices.DeleteFunc(change.Tasks, releasesBead)
	}
	for _, work := range change.Tasks {
		if work.Start != nil {
			work.Start.Commit = race.Commit
		} else if work.Remove != nil {
			work.Remove.KeepBead = othersNeedBead
		}
	}
	return change
}

// CheckPick refuses a session that is not an entrant, and any pick in a race that has a winner. race must come from Rank.
func CheckPick(race api.Race, sessionID string) error {
	if !slices.ContainsFunc(race.Entries, func(e api.Entry) bool { return e.SessionID == sessionID && !e.Removed }) {
		return api.NotFound(api.CodeUnknownEntrant, "race %s has no entrant %.60q", race.ID, sessionID).WithHint("andon race show %s lists them", race.ID)
	}
	switch race.Winner {
	case "":
		return nil
	case sessionID:
		return api.Conflict(api.CodeAlreadyPicked, "session %s has been picked", sessionID).
			WithHint("to land more of its work, run `andon land %s`", sessionID)
	}
	return api.Conflict(api.CodeAlreadyPicked, "session %s has been picked, and a race lands only one entrant", race.Winner).
		WithHint("to land this work as well, fork session %s, and land the fork", sessionID)
}
