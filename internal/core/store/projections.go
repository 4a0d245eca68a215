package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// projectionVersion must be raised when the tables below or session.Apply change. Projections, the tables that are
// derived from the log, have no migrations: a store with another version rebuilds them from its log.
const projectionVersion = "2"

var tables = append([]projection{messages, escalations, rules, jobs, comments, beadChanges, leftBranches, dispatches, spending}, timelineTables...)

const sessionSchema = `
CREATE INDEX escalations_by_state ON escalations ((state ->> 'state'), position);
CREATE INDEX escalations_by_tenant ON escalations (tenant, position);

DROP TABLE IF EXISTS sessions;
CREATE TABLE sessions (
    position INTEGER PRIMARY KEY, -- the seq of its first event
    id       TEXT NOT NULL UNIQUE,
    tenant   TEXT NOT NULL,
    status   TEXT NOT NULL,
    worker   TEXT NOT NULL,
    state    JSON NOT NULL
) STRICT;
CREATE INDEX sessions_by_tenant ON sessions (tenant, position);
CREATE INDEX live_sessions ON sessions (worker, position) WHERE status != 'ended';
CREATE INDEX bead_sessions ON sessions ((state ->> 'repo')) WHERE state ->> 'bead' IS NOT NULL;
CREATE INDEX child_sessions ON sessions ((state ->> 'parent')) WHERE state ->> 'parent' IS NOT NULL;
`

// projectionNames lists the tables that are derived from the log, except the search index.
func projectionNames() []string {
	names := []string{"sessions"}
	for _, t := range tables {
		names = append(names, t.tableName())
	}
	return names
}

// projector applies events to the projections, which are the tables that are derived from the log.
type projector struct{ tx *Tx }

func (tx *Tx) projector() projector { return projector{tx} }

// rebuildIfStale replays the log if a projection is missing or has another version.
func (p projector) rebuildIfStale() error {
	present, err := readColumn[string](p.tx.conn, p.tx.conn.dialect.tables)
	if err != nil {
		return err
	}
	version, err := p.tx.meta("projection_version")
	missing := slices.ContainsFunc(append(projectionNames(), "search"), func(name string) bool { return !slices.Contains(present, name) })
	if err != nil || version == projectionVersion && !missing {
		return err
	}
	if err := p.tx.Replay(); err != nil {
		return fmt.Errorf("replay the log: %w", err)
	}
	return p.tx.setMeta("projection_version", projectionVersion)
}

// Replay drops the projections of all tenants, and rebuilds them from the log.
func (tx *Tx) Replay() error {
	previous := tx.setTenant("")
	defer tx.setTenant(previous)
	var schema strings.Builder
	for _, t := range tables {
		schema.WriteString(t.schema())
	}
	if err := tx.conn.script(schema.String() + sessionSchema + tx.conn.dialect.searchSchema); err != nil {
		return err
	}
	sessions := map[string]session.Session{}
	for rows, err := range tx.Events().scan(span{}, api.MaxPage) {
		if err != nil {
			return err
		}
		for _, r := range rows {
			sessions[r.SessionID], err = tx.projector().replayEvent(sessions[r.SessionID], r)
			if err != nil {
				return err
			}
		}
	}
	for _, s := range sessions {
		if err := tx.projector().saveSession(s); err != nil {
			return err
		}
	}
	return tx.projector().dropPrunedRaces()
}

func (p projector) replayEvent(s session.Session, r row) (session.Session, error) {
	event, err := r.decode()
	if err != nil {
		return s, err
	}
	s.ID = event.SessionID // The event that made the session may have been pruned.
	return p.project(s, event)
}

// project applies one event to the projections, and returns the session's new state. The caller must save that
// state.
func (p projector) project(s session.Session, event api.Event) (session.Session, error) {
	previous := p.tx.setTenant(event.Tenant)
	defer p.tx.setTenant(previous)
	s, _ = s.Apply(event)
	if err := errors.Join(p.projectSearch(event), p.projectTimeline(s, event)); err != nil {
		return s, err
	}
	switch e := event.Payload.(type) {
	case api.SessionCreated:
		return s, p.tx.conn.exec(`INSERT INTO sessions VALUES (?, ?, ?, '', '', '{}')`, event.Seq, s.ID, event.Tenant)
	case api.SessionRemoved:
		// A rule for the whole repo outlives the session in which it was made.
		return s, errors.Join(messages.dropSession(p.tx, s.ID), escalations.dropSession(p.tx, s.ID), jobs.dropSession(p.tx, s.ID),
			comments.dropSession(p.tx, s.ID), beadChanges.dropSession(p.tx, s.ID), p.projectBeadsAndReview(s, event), p.projectSpending(s, event, e),
			p.tx.conn.exec(`DELETE FROM rules WHERE session_id = ? AND state ->> 'scope' = ?`, s.ID, string(api.SessionScope)))
	case api.MessageCreated:
		message := api.Message{ID: e.ID, Role: e.Role, Text: e.Text, State: api.MessageQueued}
		if e.Role != api.RoleUser {
			message.State = api.MessageDelivered
		}
		return s, messages.add(p.tx, event, e.ID, message)
	case api.MessageSettled:
		return s, errors.Join(messages.modify(p.tx, e.ID, func(m *api.Message) { m.State, m.Error = e.State, e.Error }), p.projectBeadsAndReview(s, event))
	case api.EscalationOpened:
		return s, escalations.add(p.tx, event, e.ID,
			api.Escalation{Request: e.Request, SessionID: s.ID, CreatedAt: event.Time, State: api.EscalationOpen})
	case api.EscalationClosed:
		return s, escalations.modify(p.tx, e.ID, func(closed *api.Escalation) {
			closed.State, closed.Answer = e.State, e.Answer
			if e.Answer != nil {
				closed.AnsweredBy = event.Actor
			}
		})
	case api.RuleAdded:
		return s, rules.add(p.tx, event, e.ID, e.Rule)
	case api.RuleRemoved:
		return s, p.tx.conn.exec(`DELETE FROM rules WHERE id = ?`, e.ID)
	case api.JobStarted:
		return s, jobs.add(p.tx, event, e.ID, api.Job{ID: e.ID, SessionID: s.ID, Command: e.Command, State: api.JobRunning})
	case api.JobFinished:
		return s, jobs.modify(p.tx, e.ID, func(j *api.Job) { j.State, j.ExitCode, j.Error = e.State, e.ExitCode, e.Error })
	}
	return s, p.projectBeadsAndReview(s, event)
}

func (p projector) saveSession(s session.Session) error {
	p.tx.topics = append(p.tx.topics, SessionTopic(s.ID))
	if s.Removed {
		return p.tx.conn.exec(`DELETE FROM sessions WHERE id = ?`, s.ID)
	}
	return p.tx.conn.exec(`UPDATE sessions SET status = ?, worker = ?, state = ? WHERE id = ?`,
		string(s.Status), s.Worker, asJSON{s}, s.ID)
}
