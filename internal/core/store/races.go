package store

import (
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/race"
	"github.com/andon/andon/internal/core/session"
)

// RaceReader reads races and their entrants. A race is several sessions, the entrants, that get the same prompt.
type RaceReader struct{ view View }

// Races returns the reader for this view.
func (v View) Races() RaceReader { return RaceReader{v} }

func (p projector) modifyRace(s session.Session, change func(*api.Race)) error {
	if s.Race == "" {
		return nil
	}
	return races.modify(p.tx, s.Race, change)
}

// leaveRace stores the final state of a removed entrant. It deletes the race if that was the last entrant.
func (p projector) leaveRace(s session.Session) error {
	var empty bool
	err := p.modifyRace(s, func(r *api.Race) {
		for i, entry := range r.Entries {
			if entry.SessionID == s.ID {
				r.Entries[i] = race.EntryOf(s)
			}
		}
		empty = !slices.ContainsFunc(r.Entries, func(e api.Entry) bool { return !e.Removed })
	})
	if err != nil || !empty {
		return err
	}
	return p.tx.conn.exec(`DELETE FROM races WHERE id = ?`, s.Race)
}

// Get reads a race, without the ranking of its entrants.
func (r RaceReader) Get(id string) (api.Race, error) { return races.get(r.view, id) }

// Page reads a page of races, oldest first, without their rankings.
func (r RaceReader) Page(after string, limit int) (page api.RacePage, err error) {
	page.Races, page.Cursor, page.More, err = readPage[api.Race](r.view, after, limit,
		`SELECT position, state FROM races WHERE position > ? ORDER BY position`)
	// A race's first event remains after its entrants were pruned.
	page.Races = slices.DeleteFunc(page.Races, func(listed api.Race) bool { return len(listed.Entries) == 0 })
	return page, err
}

// Entrants reads the sessions of a race that have not been removed.
func (r RaceReader) Entrants(race api.Race) ([]session.Session, error) {
	var entrants []session.Session
	for _, entry := range race.Entries {
		if entry.Removed {
			continue
		}
		s, err := r.view.Sessions().Get(entry.SessionID)
		if err != nil {
			return nil, err
		}
		entrants = append(entrants, s)
	}
	return entrants, nil
}
