package store

import (
	"errors"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

var (
	checkpoints = table[api.Checkpoint]{"checkpoint", "checkpoints"}
	// A race's entry holds only a session id until that session is removed. From then on it holds the session's
	// final state.
	races = table[api.Race]{"race", "races"}

	timelineTables = []projection{checkpoints, races}
)

// projectTimeline updates the tables of checkpoints and races for one event. s is the session's state after the
// event.
func (p projector) projectTimeline(s session.Session, event api.Event) error {
	switch e := event.Payload.(type) {
	case api.CheckpointCreated:
		return checkpoints.add(p.tx, event, e.ID,
			api.Checkpoint{CheckpointCreated: e, Seq: event.Seq, Time: event.Time, Conversation: s.Timeline.Conversation})
	case api.RaceStarted:
		return races.add(p.tx, event, e.ID, api.Race{
			ID: e.ID, Title: e.Title, Repo: e.Repo, Bead: e.Bead,
			CreatedAt: event.Time, Deadline: event.Time.Add(time.Duration(e.TimeLimitSeconds) * time.Second),
		})
	case api.SessionCreated:
		return p.modifyRace(s, func(r *api.Race) { r.Entries = append(r.Entries, api.Entry{SessionID: s.ID}) })
	case api.RacePinned:
		return p.modifyRace(s, func(r *api.Race) { r.Commit = e.Commit })
	case api.RacePicked:
		return p.modifyRace(s, func(r *api.Race) { r.Winner = e.Winner })
	case api.BeadAssigned:
		return p.modifyRace(s, func(r *api.Race) {
			if r.Title == r.Bead {
				r.Title = s.Title
			}
		})
	case api.SessionRemoved:
		return errors.Join(checkpoints.dropSession(p.tx, event.SessionID), p.leaveRace(s))
	}
	return nil
}
