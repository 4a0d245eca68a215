package harness

import (
	"testing"

	"github.com/andon/andon/api"
)

// StartRace creates a race, and returns it with the session of each entrant.
func StartRace(t *testing.T, a *Andon, request api.NewRace) (race api.Race, entrants []*Session) {
	t.Helper()
	race = Must(a.Client.CreateRace(a.Context(), request))(t)
	for _, entry := range race.Entries {
		entrants = append(entrants, a.Session(entry.SessionID))
	}
	return race, entrants
}

// AwaitEntries waits until the entries of a race have these states, in order, and returns the race.
func AwaitEntries(t *testing.T, a *Andon, id string, want ...api.EntryState) (race api.Race) {
	t.Helper()
	a.Await("the entrants to be "+string(want[0])+" and so on", func() bool {
		race = Must(a.Client.Race(a.Context(), id))(t)
		for i, entry := range race.Entries {
			if entry.State != want[i] {
				return false
			}
		}
		return true
	})
	return race
}

// RanksOf returns the rank of each entry, or 0 for one that has none.
func RanksOf(race api.Race) (ranks []int) {
	for _, entry := range race.Entries {
		ranks = append(ranks, 0)
		if entry.Rank != nil {
			ranks[len(ranks)-1] = *entry.Rank
		}
	}
	return ranks
}
