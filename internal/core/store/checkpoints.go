package store

import (
	"strconv"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// CheckpointReader reads the checkpoints of sessions.
type CheckpointReader struct{ view View }

// Checkpoints returns the reader for this view.
func (v View) Checkpoints() CheckpointReader { return CheckpointReader{v} }

// Get reads one of a session's checkpoints, by its id or its number.
func (r CheckpointReader) Get(sessionID, name string) (checkpoint api.Checkpoint, err error) {
	id := name
	if number, err := strconv.Atoi(name); err == nil {
		id = session.CheckpointID(sessionID, number)
	}
	found, err := r.view.conn.one(`SELECT state FROM checkpoints WHERE id = ? AND session_id = ?`, []any{id, sessionID}, asJSON{&checkpoint})
	if err == nil && !found {
		err = api.NotFound(api.CodeUnknownCheckpoint, "session %s has no checkpoint %.60q", sessionID, name).
			WithHint("andon checkpoints %s lists them", sessionID)
	}
	return checkpoint, err
}

// Page reads a page of a session's checkpoints, oldest first.
func (r CheckpointReader) Page(sessionID, after string, limit int) (page api.CheckpointPage, err error) {
	page.Checkpoints, page.Cursor, page.More, err = readPage[api.Checkpoint](r.view, after, limit,
		`SELECT position, state FROM checkpoints WHERE position > ? AND session_id = ? ORDER BY position`, sessionID)
	return page, err
}
