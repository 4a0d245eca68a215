package store

import (
	"errors"
	"fmt"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// projectionVersion must rise when the tables below or session.Apply change.
// Projections have no migrations: a store with another version replays its log.
const projectionVersion = "1"

var projectionSchema = messages.schema() + escalations.schema() + rules.schema() + jobs.schema() +
	comments.schema() + touches.schema() + leftovers.schema() + dispatches.schema() + timelineSchema() + `
CREATE INDEX escalations_by_state ON escalations (state ->> 'state', position);

DROP TABLE IF EXISTS sessions;
CREATE TABLE sessions (
    position INTEGER PRIMARY KEY, -- the seq of its first event
    id       TEXT NOT NULL UNIQUE,
    status   TEXT NOT NULL,
    worker   TEXT NOT NULL,
    state    TEXT NOT NULL
) STRICT;
CREATE INDEX live_sessions ON sessions (worker) WHERE status != 'ended';
CREATE INDEX bead_sessions ON sessions (state ->> 'repo') WHERE state ->> 'bead' IS NOT NULL;
`

// ensureProjections replays the log unless the projections are there and current.
func (tx *Tx) ensureProjections() error {
	names := []string{"sessions", messages.name, escalations.name, rules.name, jobs.name, comments.name, touches.name, leftovers.name, dispatches.name}
	current, err := tx.conn.one(`
		SELECT 1 FROM meta WHERE key = 'projection_version' AND value = ?
		AND (SELECT count(*) FROM sqlite_schema WHERE name IN (SELECT value FROM json_each(?))) = ?`,
		[]any{projectionVersion, asJSON{names}, len(names)}, new(int))
	if err != nil || current {
		return err
	}
	if err := tx.Replay(); err != nil {
		return fmt.Errorf("replay the log: %w", err)
	}
	return tx.conn.exec(`REPLACE INTO meta VALUES ('projection_version', ?)`, projectionVersion)
}

// Replay throws the projections away, and builds them again from the log.
func (tx *Tx) Replay() error {
	if err := tx.conn.exec(projectionSchema); err != nil {
		return err
	}
	sessions := map[string]session.Session{}
	err := tx.scan("", 0, false, func(r row) (bool, error) {
		event, err := r.decode()
		if err == nil {
			sessions[event.SessionID], err = tx.project(sessions[event.SessionID], event)
		}
		return true, err
	})
	for _, s := range sessions {
		if err == nil {
			err = tx.save(s)
		}
	}
	return err
}

// project takes in one event. The caller saves the session that it gives.
func (tx *Tx) project(s session.Session, event api.Event) (session.Session, error) {
	s, _ = s.Apply(event)
	if err := tx.projectTimeline(s, event); err != nil {
		return s, err
	}
	switch e := event.Payload.(type) {
	case api.SessionCreated:
		return s, tx.conn.exec(`INSERT INTO sessions VALUES (?, ?, '', '', '{}')`, event.Seq, s.ID)
	case api.SessionRemoved:
		// A rule for the whole repo outlives the session in which it was made.
		return s, errors.Join(messages.dropSession(tx, s.ID), escalations.dropSession(tx, s.ID), jobs.dropSession(tx, s.ID),
			comments.dropSession(tx, s.ID), touches.dropSession(tx, s.ID), tx.projectWork(s, event),
			tx.conn.exec(`DELETE FROM rules WHERE session_id = ? AND state ->> 'scope' = ?`, s.ID, string(api.SessionScope)))
	case api.MessageCreated:
		message := api.Message{ID: e.ID, Role: e.Role, Text: e.Text, State: api.MessageQueued}
		if e.Role != api.RoleUser {
			message.State = api.MessageDelivered
		}
		return s, messages.add(tx, event, e.ID, message)
	case api.MessageSettled:
		return s, errors.Join(messages.change(tx, e.ID, func(m *api.Message) { m.State, m.Error = e.State, e.Error }), tx.projectWork(s, event))
	case api.EscalationOpened:
		return s, escalations.add(tx, event, e.ID,
			api.Escalation{Request: e.Request, SessionID: s.ID, CreatedAt: event.Time, State: api.EscalationOpen})
	case api.EscalationClosed:
		return s, escalations.change(tx, e.ID, func(closed *api.Escalation) {
			if closed.State, closed.Answer = e.State, e.Answer; e.Answer != nil {
				closed.AnsweredBy = event.Actor
			}
		})
	case api.RuleAdded:
		return s, rules.add(tx, event, e.ID, e.Rule)
	case api.RuleRemoved:
		return s, tx.conn.exec(`DELETE FROM rules WHERE id = ?`, e.ID)
	case api.JobStarted:
		return s, jobs.add(tx, event, e.ID, api.Job{ID: e.ID, SessionID: s.ID, Command: e.Command, State: api.JobRunning})
	case api.JobFinished:
		return s, jobs.change(tx, e.ID, func(j *api.Job) { j.State, j.ExitCode, j.Error = e.State, e.ExitCode, e.Error })
	}
	return s, tx.projectWork(s, event)
}

func (tx *Tx) save(s session.Session) error {
	tx.topics = append(tx.topics, SessionTopic(s.ID))
	if s.Removed {
		return tx.conn.exec(`DELETE FROM sessions WHERE id = ?`, s.ID)
	}
	return tx.conn.exec(`UPDATE sessions SET status = ?, worker = ?, state = ? WHERE id = ?`,
		string(s.Status), s.Worker, asJSON{s}, s.ID)
}

func timelineSchema() (schema string) {
	for _, t := range timelineTables {
		schema += t.schema()
	}
	return schema
}
