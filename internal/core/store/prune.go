package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/andon/andon/api"
)

// pruneStep is how many events are deleted in one commit. It is small, so that other updates don't wait long.
const pruneStep = 2000

// codeHistoryNeeded says that a history can't be erased yet, but can be once certain other sessions are gone.
const codeHistoryNeeded = "history_needed"

// typesWith returns the types of the events that have a kind of retention.
func typesWith(retention api.EventRetention) []string {
	var types []string
	for _, payload := range api.Payloads() {
		if api.TraitsOf(payload).Retention == retention {
			types = append(types, payload.EventType())
		}
	}
	return types
}

// EndedBefore lists the sessions, including removed ones, that last ended before a time and still have their history.
// Some of them may have been resumed after that end.
func (r EventReader) EndedBefore(before time.Time) ([]string, error) {
	return readColumn[string](r.view.conn, `SELECT session_id FROM events WHERE type = ? GROUP BY session_id HAVING max(time) < ? ORDER BY max(seq)`,
		api.SessionEnded{}.EventType(), before.UnixMicro())
}

// HistorySize counts the events that Erase would delete. It returns the error with which Erase would refuse, except
// if the only obstacle is that other sessions must be removed or pruned first.
func (r EventReader) HistorySize(sessionID string) (events int, err error) {
	if err := r.checkErasable(sessionID); err != nil && !api.HasCode(err, codeHistoryNeeded) {
		return 0, err
	}
	_, err = r.view.conn.acrossTenants().one(`SELECT count(*) FROM events WHERE session_id = ? AND type NOT IN (SELECT value FROM json_each(?))`,
		[]any{sessionID, asJSON{typesWith(api.NeverPruned)}}, &events)
	return events, err
}

// checkErasable returns an error if the session's history is still needed to rebuild the state of a bead or a race
// from the log.
func (r EventReader) checkErasable(sessionID string) error {
	if seen, err := r.view.Sessions().EverExisted(sessionID); err != nil {
		return err
	} else if !seen {
		return UnknownSession(sessionID)
	}
	left, err := readJSONColumn[LeftBranch](r.view.conn, `SELECT state FROM leftovers WHERE id = ?1 OR state ->> 'landed_by' = ?1`, sessionID)
	for _, branch := range left {
		switch branch.LandedBy {
		case "":
			return api.Conflict(api.CodeNotMerged, "its work on %s is only on the branch %s", branch.Bead, branch.Worktree.Branch)
		case sessionID:
			return api.Conflict(codeHistoryNeeded, "it landed %s, and an earlier session on that bead is not pruned yet", branch.Bead)
		}
	}
	if err != nil {
		return err
	}
	open, err := readJSONColumn[api.Race](r.view.conn, `SELECT state FROM races`)
	for _, race := range open {
		if slices.ContainsFunc(race.Entries, func(e api.Entry) bool { return e.SessionID == sessionID }) {
			return api.Conflict(codeHistoryNeeded, "another entrant of the race %s has not been removed", race.ID)
		}
	}
	return err
}

// dropPrunedRaces deletes the races that have no entrants, at the end of a replay. A race's first event belongs to
// no session, so it remains after the histories of its entrants are erased.
func (p projector) dropPrunedRaces() error {
	all, err := readJSONColumn[api.Race](p.tx.conn, `SELECT state FROM races`)
	for _, race := range all {
		if err == nil && len(race.Entries) == 0 {
			err = p.tx.conn.exec(`DELETE FROM races WHERE id = ?`, race.ID)
		}
	}
	return err
}

// Erase deletes a removed session's history, in several commits. After each commit, the remaining log still matches
// the tables that are derived from it, so an interrupted Erase can be called again.
func (s *Store) Erase(ctx context.Context, sessionID string) (err error) {
	for more := true; more && err == nil; {
		err = s.Update(ctx, func(tx *Tx) (err error) {
			more, err = tx.eraseSome(sessionID)
			return err
		})
	}
	return err
}

// eraseSome deletes the next part of a session's events, and reports whether more remain.
func (tx *Tx) eraseSome(sessionID string) (more bool, err error) {
	if err := tx.Events().checkErasable(sessionID); err != nil {
		return false, err
	}
	removal, err := tx.Events().entries(span{sessionID: sessionID, types: []string{api.SessionRemoved{}.EventType()}, from: span{}.end(), reverse: true}, 1)
	if err != nil {
		return false, err
	}
	if len(removal) == 0 {
		return false, api.Conflict(api.CodeNotRemoved, "the session has not been removed")
	}
	bulk := typesWith(api.PrunedFirst)
	// Newest first, since a message's later events need its earlier ones.
	found, err := tx.Events().entries(span{sessionID: sessionID, types: bulk, from: removal[0].seq, reverse: true}, pruneStep)
	err = errors.Join(err, tx.setMeta("pruning", sessionID))
	if err != nil {
		return false, err
	}
	log := tx.conn.acrossTenants()
	more = len(found) == pruneStep
	if more {
		err = log.exec(`DELETE FROM events WHERE session_id = ? AND seq >= ? AND seq < ? AND type || '' IN (SELECT value FROM json_each(?))`,
			sessionID, found[pruneStep-1].seq, removal[0].seq, asJSON{bulk})
	} else {
		err = errors.Join(
			log.exec(`DELETE FROM events WHERE session_id = ? AND seq < ? AND type NOT IN (SELECT value FROM json_each(?))`,
				sessionID, removal[0].seq, asJSON{typesWith(api.NeverPruned)}),
			tx.conn.exec(`DELETE FROM journals WHERE session_id = ?`, sessionID),
			leftBranches.dropSession(tx, sessionID))
	}
	return more, errors.Join(err, tx.dropMeta("pruning"))
}
