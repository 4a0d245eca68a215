// Package race holds the rules of a race, in which several sessions (the entrants) try
// the same piece of work. It runs in the core, and does no I/O. Start reading at Rank.
package race

import (
	"cmp"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// Rank returns a race with the current state, name and rank of each entry.
// entrants are the race's sessions that have not been removed.
func Rank(race api.Race, entrants []session.Session, now time.Time) api.Race {
	race.Entries = slices.Clone(race.Entries)
	race.State = api.RaceDone
	for _, s := range entrants {
		if at := slices.IndexFunc(race.Entries, func(e api.Entry) bool { return e.SessionID == s.ID }); at >= 0 {
			race.Entries[at] = EntryOf(s)
		}
	}
	race.Winner = winner(race)
	nameEntries(race.Entries)
	for i := range race.Entries {
		entry := &race.Entries[i]
		if entry.State == api.EntryRunning && now.After(race.Deadline) {
			entry.State, entry.Error = api.EntryStalled, "it had not finished when the race's time was up"
		}
		if isAwaited(*entry) && race.Winner == "" {
			race.State = api.RaceRunning
		}
	}
	assignRanks(race.Entries)
	return race
}

// winner returns the entrant that has landed or is landing. A pick that failed leaves the race open.
func winner(race api.Race) string {
	for _, entry := range race.Entries {
		if entry.Landed || entry.SessionID == race.Winner && entry.Landing != nil && entry.Landing.State != api.LandRefused {
			return entry.SessionID
		}
	}
	return ""
}

// nameEntries names each entry after its agent. Entries with the same agent also get a letter, because a number would look like a rank.
func nameEntries(entries []api.Entry) {
	total := map[string]int{}
	seen := map[string]rune{}
	for _, entry := range entries {
		total[entry.Agent]++
	}
	for i := range entries {
		entry := &entries[i]
		entry.Name = entry.Agent
		if total[entry.Agent] > 1 {
			entry.Name += " " + string('A'+seen[entry.Agent])
			seen[entry.Agent]++
		}
	}
}

// isAwaited reports whether a race still waits for an entry.
func isAwaited(e api.Entry) bool { return e.State == api.EntryRunning || e.State == api.EntryChecking }

// The tiers by which entries are ranked, best first. Within a tier, the smaller diff is better.
const (
	passed = iota // the check passed, or the repo has no check
	failed
	unchanged
	unfinished
)

func tier(e api.Entry) int {
	switch {
	case e.State != api.EntryFinished:
		return unfinished
	case e.Changes.Files == 0:
		return unchanged
	case e.CheckPassed != nil && !*e.CheckPassed:
		return failed
	}
	return passed
}

// assignRanks ranks the entries that the race no longer waits for. It ranks
// none if the first place would go to an entrant that has nothing to land.
func assignRanks(entries []api.Entry) {
	var order []*api.Entry
	for i, entry := range entries {
		if !isAwaited(entry) {
			order = append(order, &entries[i])
		}
	}
	slices.SortStableFunc(order, func(a, b *api.Entry) int {
		return cmp.Or(tier(*a)-tier(*b), changedLines(a.Changes)-changedLines(b.Changes), a.Changes.Files-b.Changes.Files)
	})
	if len(order) == 0 || tier(*order[0]) >= unchanged {
		return
	}
	for i, entry := range order {
		entry.Rank = new(i + 1)
	}
}

func changedLines(c api.Changes) int { return c.Additions + c.Deletions }

// Entrants validates a request, and returns one session request for each entrant, with the race's fields filled in.
func Entrants(r api.NewRace) ([]api.NewSession, error) {
	if len(r.Entrants) < 2 || len(r.Entrants) > api.MaxEntrants {
		return nil, api.Invalid(api.CodeBadRace, "a race has from 2 to %d entrants, and this has %d", api.MaxEntrants, len(r.Entrants))
	}
	if err := session.CheckTitle(r.Title); err != nil {
		return nil, err
	}
	entrants := slices.Clone(r.Entrants)
	for i := range entrants {
		e := &entrants[i]
		if cmp.Or(e.Repo, r.Repo) != r.Repo || cmp.Or(e.Base, r.Base) != r.Base || cmp.Or(e.Bead, r.Bead) != r.Bead ||
			e.Worktree != nil && !*e.Worktree || e.Dispatched {
			return nil, api.Invalid(api.CodeBadRace, "entrant %d must have a worktree of its own, with the race's repo, base and bead", i+1).
				WithHint("give those to the race, and not to an entrant")
		}
		e.Repo, e.Base, e.Bead = r.Repo, r.Base, r.Bead
		e.Prompt = cmp.Or(e.Prompt, r.Prompt)
		e.Title = cmp.Or(e.Title, r.Title)
		if e.Prompt == "" && e.Bead == "" && len(e.Command) == 0 {
			return nil, api.Invalid(api.CodeBadRace, "entrant %d has nothing to do", i+1).WithHint("give the race a prompt or a bead")
		}
	}
	return entrants, nil
}
