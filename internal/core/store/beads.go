package store

import (
	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/backlog"
	"github.com/andon/andon/internal/core/session"
)

// LeftBranch is an unmerged branch that remains after its session was removed. It is recorded only for a session that
// worked on a bead.
type LeftBranch struct {
	Repo     string       `json:"repo"`
	Bead     string       `json:"bead"`
	Worktree api.Worktree `json:"worktree"`
	LandedBy string       `json:"landed_by,omitempty"` // the later session that landed the bead, if any
}

// BeadReader reads what the log says about beads, which are the issues in a repo's tracker, and about dispatch, which
// starts sessions for beads automatically.
type BeadReader struct{ view View }

// Beads returns the reader for this view.
func (v View) Beads() BeadReader { return BeadReader{v} }

// projectBeadsAndReview updates the tables of beads, dispatch settings and review comments for one event.
func (p projector) projectBeadsAndReview(s session.Session, event api.Event) error {
	switch e := event.Payload.(type) {
	case api.SessionRemoved:
		if s.Bead != "" && s.Worktree != nil && e.KeptBranch != "" && backlog.HasUnlandedWork(s) {
			return leftBranches.add(p.tx, event, s.ID, LeftBranch{Repo: s.Repo, Bead: s.Bead, Worktree: *s.Worktree})
		}
	case api.LandSucceeded:
		if s.LandedOnBase {
			return p.markLeftBranchesLanded(s)
		}
	case api.BeadTouched:
		// The id is built from the content, so a change that is reported twice makes one row.
		return beadChanges.add(p.tx, event, s.ID+" "+e.ID+" "+e.Action+" "+e.Time, e.BeadTouch)
	case api.DispatchConfigured:
		return dispatches.add(p.tx, event, e.Repo, e.Dispatch)
	case api.CommentSaved:
		if _, err := comments.get(p.tx.View, e.ID); err == nil {
			return comments.modify(p.tx, e.ID, func(c *api.Comment) { *c = e.Comment })
		}
		return comments.add(p.tx, event, e.ID, e.Comment)
	case api.CommentRemoved:
		return p.tx.conn.exec(`DELETE FROM comments WHERE id = ?`, e.ID)
	case api.MessageSettled:
		if e.State == api.MessageFailed { // The comments of an undelivered review become drafts again.
			ids, err := readColumn[string](p.tx.conn, `SELECT id FROM comments WHERE session_id = ? AND state ->> 'message_id' = ?`, s.ID, e.ID)
			if err != nil {
				return err
			}
			return p.markSent(ids, "")
		}
	case api.ReviewSent:
		return p.markSent(e.CommentIDs, e.MessageID)
	}
	return nil
}

// markLeftBranchesLanded records, on each branch that earlier sessions left for a bead, that the bead has now landed.
func (p projector) markLeftBranchesLanded(landed session.Session) error {
	ids, err := readColumn[string](p.tx.conn,
		`SELECT id FROM leftovers WHERE state ->> 'repo' = ? AND state ->> 'bead' = ? AND state ->> 'landed_by' IS NULL`, landed.Repo, landed.Bead)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := leftBranches.modify(p.tx, id, func(left *LeftBranch) { left.LandedBy = landed.ID }); err != nil {
			return err
		}
	}
	return nil
}

// markSent records the message in which comments were sent. An empty messageID makes them drafts.
func (p projector) markSent(commentIDs []string, messageID string) error {
	for _, id := range commentIDs {
		if err := comments.modify(p.tx, id, func(c *api.Comment) { c.MessageID = messageID }); err != nil {
			return err
		}
	}
	return nil
}

// Sessions reads a repo's sessions that have a bead, oldest first.
func (r BeadReader) Sessions(repo string) ([]session.Session, error) {
	return readJSONColumn[session.Session](r.view.conn,
		`SELECT state FROM sessions WHERE state ->> 'bead' IS NOT NULL AND state ->> 'repo' = ? ORDER BY position`, repo)
}

// LeftBranches reads the branches that a repo's removed sessions left unmerged.
func (r BeadReader) LeftBranches(repo string) ([]LeftBranch, error) {
	return readJSONColumn[LeftBranch](r.view.conn,
		`SELECT state FROM leftovers WHERE state ->> 'repo' = ? AND state ->> 'landed_by' IS NULL ORDER BY position`, repo)
}

// Touches reads the changes that a session has made to beads, oldest first.
func (r BeadReader) Touches(sessionID string) ([]api.BeadTouch, error) {
	return beadChanges.ofSession(r.view, sessionID)
}

// Dispatches reads the dispatch settings of every repo.
func (r BeadReader) Dispatches() ([]api.Dispatch, error) { return dispatches.ofSession(r.view, "") }
