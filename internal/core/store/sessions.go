package store

import (
	"cmp"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// UnknownSession refuses an id that names no session.
func UnknownSession(id string) *api.Problem {
	return api.NotFound(api.CodeUnknownSession, "there is no session %.60q", id).WithHint("andon ls lists them")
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
	owner, err := v.ownerOf(id)
	return owner != "" && v.sees(owner), err
}

// IsSessionIDTaken reports whether any tenant has ever used an id.
func (v View) IsSessionIDTaken(id string) (bool, error) {
	owner, err := v.ownerOf(id)
	return owner != "", err
}

// Sessions reads a page of sessions or, given a family, of that one and those that it started.
func (v View) Sessions(family, after string, limit int) (page api.SessionPage, err error) {
	filter := `position IN (SELECT position FROM sessions WHERE id = ?2 UNION ALL SELECT position FROM sessions WHERE state ->> 'parent' = ?2)`
	if family == "" {
		filter = `?2 = ''`
	}
	page.Sessions, page.Cursor, page.More, err = readPage[api.Session](v, after, limit,
		`SELECT position, state FROM sessions WHERE position > ?1 AND `+filter+` ORDER BY position`, family)
	return page, err
}

// readPage reads on from a list's cursor. Every page carries the first one's
// place in the log, so a reader who follows the log from there misses no change.
func readPage[T any](v View, after string, limit int, query string, args ...any) (items []T, next string, more bool, err error) {
	var at cursor
	if after == "" {
		at.seq, err = v.head()
	} else {
		at, err = v.decode(after)
	}
	if err != nil {
		return nil, "", false, err
	}
	items, limit = []T{}, cmp.Or(limit, api.MaxPage)
	size := 0
	err = v.conn.each(query+` LIMIT ?`, slices.Concat([]any{at.listed}, args, []any{limit + 1}), func(row scanner) (bool, error) {
		more = len(items) == limit || size > maxPageBytes
		if more {
			return false, nil
		}
		var item T
		var document string
		err := row.Scan(&at.listed, &document)
		if err == nil {
			err = asJSON{&item}.Scan(document)
		}
		items, size = append(items, item), size+len(document)
		return true, err
	})
	return items, v.encode(at), more, err
}

// LiveSessions reads a worker's sessions that have not ended.
func (v View) LiveSessions(worker string) ([]session.Session, error) {
	return documents[session.Session](v.conn, `SELECT state FROM sessions WHERE worker = ? AND status != 'ended' ORDER BY position`, worker)
}

// SessionsOf reads all of a worker's sessions.
func (v View) SessionsOf(worker string) ([]session.Session, error) {
	return documents[session.Session](v.conn, `SELECT state FROM sessions WHERE worker = ? ORDER BY position`, worker)
}

// LiveChildren counts the sessions that one has started, and that have not ended.
func (v View) LiveChildren(parent string) (count int, err error) {
	_, err = v.conn.one(`SELECT count(*) FROM sessions WHERE status != 'ended' AND state ->> 'parent' = ?`, []any{parent}, &count)
	return count, err
}

// Message reads one message.
func (v View) Message(id string) (api.Message, error) { return messages.get(v, id) }

// Job reads one job, without its output.
func (v View) Job(id string) (api.Job, error) { return jobs.get(v, id) }

// Escalation reads one escalation.
func (v View) Escalation(id string) (api.Escalation, error) { return escalations.get(v, id) }

// Escalations reads a page of every session's escalations in a state, or in any.
func (v View) Escalations(state api.EscalationState, after string, limit int) (page api.EscalationPage, err error) {
	filter := `state ->> 'state' = ?`
	if state == "" {
		filter = `? = ''`
	}
	page.Escalations, page.Cursor, page.More, err = readPage[api.Escalation](v, after, limit,
		`SELECT position, state FROM escalations WHERE position > ? AND `+filter+` ORDER BY position`, string(state))
	return page, err
}

// Rule reads one rule.
func (v View) Rule(id string) (api.Rule, error) { return rules.get(v, id) }

// Rules reads the rules in force, oldest first.
func (v View) Rules() ([]api.Rule, error) {
	return documents[api.Rule](v.conn, `SELECT state FROM rules ORDER BY position`)
}
