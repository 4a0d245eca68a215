package store

import (
	"fmt"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// projectionVersion must rise when the tables below or session.Apply change.
// Projections have no migrations: a store with another version replays its log.
const projectionVersion = "1"

const projectionSchema = `
DROP TABLE IF EXISTS sessions;
DROP TABLE IF EXISTS messages;

CREATE TABLE sessions (
    position INTEGER PRIMARY KEY, -- the seq of its first event
    id       TEXT NOT NULL UNIQUE,
    status   TEXT NOT NULL,
    worker   TEXT NOT NULL,
    state    TEXT NOT NULL
) STRICT;
CREATE INDEX live_sessions ON sessions (worker) WHERE status != 'ended';

CREATE TABLE messages (
    position   INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL,
    state      TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_session ON messages (session_id, position);
`

// ensureProjections replays the log unless the projections are there and current.
func (tx *Tx) ensureProjections() error {
	current, err := tx.conn.one(`
		SELECT 1 FROM meta WHERE key = 'projection_version' AND value = ?
		AND (SELECT count(*) FROM sqlite_schema WHERE name IN ('sessions', 'messages')) = 2`,
		[]any{projectionVersion}, new(int))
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
	switch e := event.Payload.(type) {
	case api.SessionCreated:
		return s, tx.conn.exec(`INSERT INTO sessions VALUES (?, ?, '', '', '{}')`, event.Seq, s.ID)
	case api.MessageCreated:
		message := api.Message{ID: e.ID, Role: e.Role, Text: e.Text, State: api.MessageQueued}
		return s, tx.conn.exec(`INSERT INTO messages VALUES (?, ?, ?, ?)`, event.Seq, e.ID, s.ID, asJSON{message})
	case api.MessageSettled:
		message, err := tx.Message(e.ID)
		if err != nil {
			return s, err
		}
		message.State, message.Error = e.State, e.Error
		return s, tx.conn.exec(`UPDATE messages SET state = ? WHERE id = ?`, asJSON{message}, e.ID)
	case api.SessionRemoved:
		return s, tx.conn.exec(`DELETE FROM messages WHERE session_id = ?`, s.ID)
	}
	return s, nil
}

func (tx *Tx) save(s session.Session) error {
	tx.topics = append(tx.topics, SessionTopic(s.ID))
	if s.Removed {
		return tx.conn.exec(`DELETE FROM sessions WHERE id = ?`, s.ID)
	}
	return tx.conn.exec(`UPDATE sessions SET status = ?, worker = ?, state = ? WHERE id = ?`,
		string(s.Status), s.Worker, asJSON{s}, s.ID)
}
