package store

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/race"
	"github.com/andon/andon/internal/core/session"
)

var (
	checkpoints = table[api.Checkpoint]{"checkpoint", "checkpoints"}
	// A race's entry is only a name until its session is removed, and then it is how that stood.
	races = table[api.Race]{"race", "races"}

	timelineTables = []projection{checkpoints, races}
)

// projectTimeline takes in any event. s is its session as the event leaves it.
func (tx *Tx) projectTimeline(s session.Session, event api.Event) error {
	switch e := event.Payload.(type) {
	case api.CheckpointCreated:
		return checkpoints.add(tx, event, e.ID,
			api.Checkpoint{CheckpointCreated: e, Seq: event.Seq, Time: event.Time, Conversation: s.Timeline.Conversation})
	case api.RaceStarted:
		return races.add(tx, event, e.ID, api.Race{
			ID: e.ID, Title: e.Title, Repo: e.Repo, Bead: e.Bead,
			CreatedAt: event.Time, Deadline: event.Time.Add(time.Duration(e.TimeLimitSeconds) * time.Second),
		})
	case api.SessionCreated:
		return tx.changeRace(s, func(r *api.Race) { r.Entries = append(r.Entries, api.Entry{SessionID: s.ID}) })
	case api.RacePinned:
		return tx.changeRace(s, func(r *api.Race) { r.Commit = e.Commit })
	case api.RacePicked:
		return tx.changeRace(s, func(r *api.Race) { r.Winner = e.Winner })
	case api.BeadAssigned:
		return tx.changeRace(s, func(r *api.Race) {
			if r.Title == r.Bead {
				r.Title = s.Title
			}
		})
	case api.SessionRemoved:
		return errors.Join(checkpoints.dropSession(tx, event.SessionID), tx.leaveRace(s))
	}
	return nil
}

func (tx *Tx) changeRace(s session.Session, change func(*api.Race)) error {
	if s.Race == "" {
		return nil
	}
	return races.change(tx, s.Race, change)
}

// leaveRace drops a race with its last entrant.
func (tx *Tx) leaveRace(s session.Session) error {
	var empty bool
	err := tx.changeRace(s, func(r *api.Race) {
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
	return tx.conn.exec(`DELETE FROM races WHERE id = ?`, s.Race)
}

// Checkpoint reads one of a session's checkpoints, by its id or its number.
func (v View) Checkpoint(sessionID, name string) (checkpoint api.Checkpoint, err error) {
	id := name
	if number, err := strconv.Atoi(name); err == nil {
		id = session.CheckpointID(sessionID, number)
	}
	found, err := v.conn.one(`SELECT state FROM checkpoints WHERE id = ? AND session_id = ?`, []any{id, sessionID}, asJSON{&checkpoint})
	if err == nil && !found {
		err = api.NotFound(api.CodeUnknownCheckpoint, "session %s has no checkpoint %.60q", sessionID, name).
			WithHint("andon checkpoints %s lists them", sessionID)
	}
	return checkpoint, err
}

// Checkpoints reads a page of a session's checkpoints, oldest first.
func (v View) Checkpoints(sessionID, after string, limit int) (page api.CheckpointPage, err error) {
	page.Checkpoints, page.Cursor, page.More, err = readPage[api.Checkpoint](v, after, limit,
		`SELECT position, state FROM checkpoints WHERE position > ? AND session_id = ? ORDER BY position`, sessionID)
	return page, err
}

// StartingFork names a fork of a session that has yet to take what it needs from there, if there is one.
func (v View) StartingFork(sessionID string) (string, error) {
	forks, err := documents[session.Session](v.conn,
		`SELECT state FROM sessions WHERE status != 'ended' AND state -> 'fork' ->> 'session_id' = ?`, sessionID)
	if at := slices.IndexFunc(forks, func(s session.Session) bool { return !s.HasLaunched }); at >= 0 {
		return forks[at].ID, err
	}
	return "", err
}

// Race reads a race, without its standings.
func (v View) Race(id string) (api.Race, error) { return races.get(v, id) }

// Races reads a page of races, oldest first, without their standings.
func (v View) Races(after string, limit int) (page api.RacePage, err error) {
	page.Races, page.Cursor, page.More, err = readPage[api.Race](v, after, limit,
		`SELECT position, state FROM races WHERE position > ? ORDER BY position`)
	// A log that was pruned of a race's entrants still has its start.
	page.Races = slices.DeleteFunc(page.Races, func(r api.Race) bool { return len(r.Entries) == 0 })
	return page, err
}

// Entrants reads the sessions of a race that have not been removed.
func (v View) Entrants(race api.Race) ([]session.Session, error) {
	var entrants []session.Session
	for _, entry := range race.Entries {
		if entry.Removed {
			continue
		}
		s, err := v.Session(entry.SessionID)
		if err != nil {
			return nil, err
		}
		entrants = append(entrants, s)
	}
	return entrants, nil
}
