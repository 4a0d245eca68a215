package store

import (
	"cmp"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// UnknownSession returns the problem for an id that names no session.
func UnknownSession(id string) *api.Problem {
	return api.NotFound(api.CodeUnknownSession, "there is no session %.60q", id).WithHint("andon ls lists them")
}

// SessionReader reads sessions, and their messages, jobs and review comments.
type SessionReader struct{ view View }

// Sessions returns the reader for this view.
func (v View) Sessions() SessionReader { return SessionReader{v} }

// Get reads one session.
func (r SessionReader) Get(id string) (s session.Session, err error) {
	found, err := r.view.conn.one(`SELECT state FROM sessions WHERE id = ?`, []any{id}, asJSON{&s})
	if err == nil && !found {
		err = UnknownSession(id)
	}
	return s, err
}

// EverExisted reports whether this view's tenant has or once had a session with this id.
func (r SessionReader) EverExisted(id string) (bool, error) {
	owner, err := r.view.tenantOfSession(id)
	return owner != "" && r.view.sees(owner), err
}

// IsIDTaken reports whether any tenant has ever used an id.
func (r SessionReader) IsIDTaken(id string) (bool, error) {
	owner, err := r.view.tenantOfSession(id)
	return owner != "", err
}

// Page reads a page of sessions. If family is a session's id, it reads only that session and its children.
func (r SessionReader) Page(family, after string, limit int) (page api.SessionPage, err error) {
	filter := `position IN (SELECT position FROM sessions WHERE id = ?2 UNION ALL SELECT position FROM sessions WHERE state ->> 'parent' = ?2)`
	if family == "" {
		filter = `?2 = ''`
	}
	page.Sessions, page.Cursor, page.More, err = readPage[api.Session](r.view, after, limit,
		`SELECT position, state FROM sessions WHERE position > ?1 AND `+filter+` ORDER BY position`, family)
	return page, err
}

// readPage reads the page of a list that follows a cursor. Every page's cursor includes the log position at which the
// first page was read, so a client that reads the log from that position misses no change.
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
	items = []T{}
	limit = cmp.Or(limit, api.MaxPage)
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
		items = append(items, item)
		size += len(document)
		return true, err
	})
	return items, v.encode(at), more, err
}

// LiveOnWorker reads a worker's sessions that have not ended.
func (r SessionReader) LiveOnWorker(worker string) ([]session.Session, error) {
	return readJSONColumn[session.Session](r.view.conn, `SELECT state FROM sessions WHERE worker = ? AND status != 'ended' ORDER BY position`, worker)
}

// OnWorker reads all of a worker's sessions.
func (r SessionReader) OnWorker(worker string) ([]session.Session, error) {
	return readJSONColumn[session.Session](r.view.conn, `SELECT state FROM sessions WHERE worker = ? ORDER BY position`, worker)
}

// CountLiveChildren counts a session's children that have not ended.
func (r SessionReader) CountLiveChildren(parent string) (count int, err error) {
	_, err = r.view.conn.one(`SELECT count(*) FROM sessions WHERE status != 'ended' AND state ->> 'parent' = ?`, []any{parent}, &count)
	return count, err
}

// Message reads one message.
func (r SessionReader) Message(id string) (api.Message, error) { return messages.get(r.view, id) }

// Job reads one job, without its output.
func (r SessionReader) Job(id string) (api.Job, error) { return jobs.get(r.view, id) }

// StartingFork returns the id of a fork of this session that has not launched yet. Such a fork still needs this
// session. It returns "" if there is none.
func (r SessionReader) StartingFork(sessionID string) (string, error) {
	forks, err := readJSONColumn[session.Session](r.view.conn,
		`SELECT state FROM sessions WHERE status != 'ended' AND state -> 'fork' ->> 'session_id' = ?`, sessionID)
	if at := slices.IndexFunc(forks, func(s session.Session) bool { return !s.EverLaunched }); at >= 0 {
		return forks[at].ID, err
	}
	return "", err
}

// LatestMessages returns about a page of a session's last messages, oldest first, and how many earlier ones there are.
func (r SessionReader) LatestMessages(sessionID string) (_ []api.Message, omitted int, _ error) {
	return messages.latest(r.view, sessionID, `TRUE`)
}

// Comments reads a session's review comments, oldest first.
func (r SessionReader) Comments(sessionID string) ([]api.Comment, error) {
	return comments.ofSession(r.view, sessionID)
}
