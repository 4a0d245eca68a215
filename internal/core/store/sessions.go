package store

import (
	"cmp"
	"database/sql"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// UnknownSession refuses an id that names no session.
func UnknownSession(id string) *api.Problem {
	return api.NotFound("unknown_session", "there is no session %.60q", id).WithHint("andon ls lists them")
}

// Session reads one session.
func (v View) Session(id string) (s session.Session, err error) {
	found, err := v.conn.one(`SELECT state FROM sessions WHERE id = ?`, []any{id}, asJSON{&s})
	if err == nil && !found {
		err = UnknownSession(id)
	}
	return s, err
}

// HasHadSession reports whether an id was ever used, by a removed session too.
func (v View) HasHadSession(id string) (bool, error) {
	return v.conn.one(`SELECT 1 FROM events WHERE session_id = ? LIMIT 1`, []any{id}, new(int))
}

// Sessions reads a page of sessions. Every page carries the first one's place
// in the log, so a reader who follows the log from there misses no change.
func (v View) Sessions(after string, limit int) (api.SessionPage, error) {
	page := api.SessionPage{Sessions: []api.Session{}}
	var at cursor
	var err error
	if after == "" {
		at.seq, err = v.head()
	} else {
		at, err = v.decode(after)
	}
	if err != nil {
		return page, err
	}
	err = v.conn.each(`SELECT position, state FROM sessions WHERE position > ? ORDER BY position`, []any{at.listed},
		func(row *sql.Rows) (bool, error) {
			if page.More = len(page.Sessions) == cmp.Or(limit, api.MaxPage); page.More {
				return false, nil
			}
			var s api.Session
			err := row.Scan(&at.listed, asJSON{&s})
			page.Sessions = append(page.Sessions, s)
			return true, err
		})
	page.Cursor = v.encode(at)
	return page, err
}

// LiveSessions reads a worker's sessions that have not ended.
func (v View) LiveSessions(worker string) ([]session.Session, error) {
	return documents[session.Session](v.conn, `SELECT state FROM sessions WHERE worker = ? AND status != 'ended'`, worker)
}

// Message reads one message.
func (v View) Message(id string) (message api.Message, err error) {
	found, err := v.conn.one(`SELECT state FROM messages WHERE id = ?`, []any{id}, asJSON{&message})
	if err == nil && !found {
		err = api.NotFound("unknown_message", "there is no message %.60q", id)
	}
	return message, err
}

// Messages reads a session's conversation, oldest first.
func (v View) Messages(sessionID string) ([]api.Message, error) {
	return documents[api.Message](v.conn, `SELECT state FROM messages WHERE session_id = ? ORDER BY position`, sessionID)
}
