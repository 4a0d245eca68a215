package store

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/backlog"
	"github.com/andon/andon/internal/core/session"
)

// LeftBranch is the unmerged branch of a removed session that had a bead.
type LeftBranch struct {
	Repo     string       `json:"repo"`
	Bead     string       `json:"bead"`
	Worktree api.Worktree `json:"worktree"`
	LandedBy string       `json:"landed_by,omitempty"` // the session that has since landed the bead
}

// projectWork takes in the events of beads, dispatch and review.
func (tx *Tx) projectWork(s session.Session, event api.Event) error {
	switch e := event.Payload.(type) {
	case api.SessionRemoved:
		if s.Bead != "" && s.Worktree != nil && e.KeptBranch != "" && backlog.HasUnlandedWork(s) {
			return leftovers.add(tx, event, s.ID, LeftBranch{Repo: s.Repo, Bead: s.Bead, Worktree: *s.Worktree})
		}
	case api.LandSucceeded:
		if s.LandedOnBase {
			return tx.outdateLeftovers(s)
		}
	case api.BeadTouched:
		// The same touch, seen twice, is one row.
		return touches.add(tx, event, s.ID+" "+e.ID+" "+e.Action+" "+e.Time, e.BeadTouch)
	case api.DispatchConfigured:
		return dispatches.add(tx, event, e.Repo, e.Dispatch)
	case api.CommentSaved:
		if _, err := comments.get(tx.View, e.ID); err == nil {
			return comments.change(tx, e.ID, func(c *api.Comment) { *c = e.Comment })
		}
		return comments.add(tx, event, e.ID, e.Comment)
	case api.CommentRemoved:
		return tx.conn.exec(`DELETE FROM comments WHERE id = ?`, e.ID)
	case api.MessageSettled:
		if e.State == api.MessageFailed { // A review that did not arrive is drafts again.
			ids, err := column[string](tx.conn, `SELECT id FROM comments WHERE session_id = ? AND state ->> 'message_id' = ?`, s.ID, e.ID)
			if err != nil {
				return err
			}
			return tx.markSent(ids, "")
		}
	case api.ReviewSent:
		return tx.markSent(e.CommentIDs, e.MessageID)
	}
	return nil
}

func (tx *Tx) outdateLeftovers(landed session.Session) error {
	ids, err := column[string](tx.conn,
		`SELECT id FROM leftovers WHERE state ->> 'repo' = ? AND state ->> 'bead' = ? AND state ->> 'landed_by' IS NULL`, landed.Repo, landed.Bead)
	for _, id := range ids {
		if err == nil {
			err = leftovers.change(tx, id, func(left *LeftBranch) { left.LandedBy = landed.ID })
		}
	}
	return err
}

func (tx *Tx) markSent(commentIDs []string, messageID string) error {
	for _, id := range commentIDs {
		if err := comments.change(tx, id, func(c *api.Comment) { c.MessageID = messageID }); err != nil {
			return err
		}
	}
	return nil
}

// BeadSessions reads a repo's sessions that have a bead, oldest first.
func (v View) BeadSessions(repo string) ([]session.Session, error) {
	return documents[session.Session](v.conn,
		`SELECT state FROM sessions WHERE state ->> 'bead' IS NOT NULL AND state ->> 'repo' = ? ORDER BY position`, repo)
}

// LeftBranches reads the branches that a repo's removed sessions left unmerged.
func (v View) LeftBranches(repo string) ([]LeftBranch, error) {
	return documents[LeftBranch](v.conn,
		`SELECT state FROM leftovers WHERE state ->> 'repo' = ? AND state ->> 'landed_by' IS NULL ORDER BY position`, repo)
}

// BeadTouches reads what a session has done to beads, oldest first.
func (v View) BeadTouches(sessionID string) ([]api.BeadTouch, error) {
	return touches.ofSession(v, sessionID)
}

// Dispatches reads each repo's dispatch.
func (v View) Dispatches() ([]api.Dispatch, error) { return dispatches.ofSession(v, "") }

// Comments reads a session's review comments, oldest first.
func (v View) Comments(sessionID string) ([]api.Comment, error) {
	return comments.ofSession(v, sessionID)
}
