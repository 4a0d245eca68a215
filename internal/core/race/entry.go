package race

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// EntryOf returns an entrant's state and result, without its name and rank.
func EntryOf(s session.Session) api.Entry {
	entrant := s.Entrant
	entry := api.Entry{
		SessionID: s.ID, Agent: s.Agent, Model: s.Model,
		Changes: s.Changes, FinishedAt: entrant.FinishedAt, Usage: s.Usage, Landed: s.Landed, Removed: s.Removed,
	}
	entry.State, entry.Error = stateOf(s)
	if s.Landing != nil && s.Landing.ID != entrant.OldLanding {
		entry.Landing = s.Landing
	}
	if result := entrant.Result; result != nil {
		entry.CheckPassed = result.Passed
		entry.CheckOutput = result.Output
		entry.Checkpoint = result.Checkpoint
		entry.Changes = result.Changes
	}
	return entry
}

// stateOf returns an entrant's state and, if something went wrong, what that was.
func stateOf(s session.Session) (_ api.EntryState, problem string) {
	entrant := s.Entrant
	switch {
	case entrant.Result != nil:
		return api.EntryFinished, ""
	case entrant.FinishedAt != nil && entrant.Checking != "":
		return api.EntryChecking, ""
	case entrant.FinishedAt != nil: // Work that was not checked must not rank as if it had passed.
		return api.EntryStopped, ""
	case s.EndReason == api.Stopped || s.Stopping:
		return api.EntryStopped, ""
	case s.LastTurn != nil && s.LastTurn.Outcome == api.OutcomeFailed && len(s.Outbox) == 0:
		return api.EntryFailed, s.LastTurn.Error
	case s.Finished:
		return api.EntryStopped, "its turn was interrupted"
	case s.Status == api.Ended && s.ExitCode != nil:
		return api.EntryFailed, cmp.Or(s.Error, fmt.Sprintf("it exited with %d", *s.ExitCode))
	case s.Status == api.Ended:
		return api.EntryFailed, cmp.Or(s.Error, "it was "+string(s.EndReason))
	case slices.ContainsFunc(s.Waiting, func(w api.Waiting) bool { return w.Cause == api.CauseStalled }):
		return api.EntryStalled, "its agent shows no progress"
	}
	return api.EntryRunning, ""
}

// HasWon reports whether an entrant has landed, or was picked and has not failed to land.
func HasWon(s session.Session) bool {
	return s.Landed || s.Entrant.Winner == s.ID && s.Landing != nil && s.Landing.State != api.LandRefused
}

// needsBead reports whether an entrant has claimed the race's bead, and still needs the claim.
func needsBead(s session.Session) bool {
	return s.Assignment != nil && !s.HasLost() && !s.AbandonsBead(s.EndReason)
}
