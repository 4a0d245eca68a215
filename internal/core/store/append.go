package store

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// Applied is the result of a change.
type Applied struct {
	Session session.Session
	TaskID  int64 // the last task that it queued, if any
}

// Apply logs a change's events, projects them and queues its tasks. For a new
// session, s holds only the id.
func (tx *Tx) Apply(s session.Session, actor string, change session.Change) (Applied, error) {
	applied, seq := Applied{Session: s}, s.Seq
	for _, payload := range change.Events {
		event, err := tx.Append(s.ID, actor, payload)
		if err != nil {
			return applied, err
		}
		if applied.Session, err = tx.project(applied.Session, event); err != nil {
			return applied, err
		}
	}
	if applied.Session.Seq != seq {
		if err := tx.save(applied.Session); err != nil {
			return applied, err
		}
	}
	var err error
	for _, work := range change.Tasks {
		if applied.TaskID, err = tx.enqueue(applied.Session, work); err != nil {
			return applied, err
		}
	}
	if applied.Session.Removed {
		err = tx.abandonTasks(s.ID)
	}
	return applied, err
}

// Append logs an event without projecting it. Only an event that changes no
// state, such as an audit, may come this way.
func (tx *Tx) Append(sessionID, actor string, payload api.Payload) (api.Event, error) {
	event := api.Event{
		ID:            strings.ToLower(rand.Text()),
		SessionID:     sessionID,
		Tenant:        api.DefaultTenant,
		Actor:         actor,
		Time:          time.Now().UTC().Truncate(time.Microsecond),
		Type:          payload.EventType(),
		Payload:       payload,
		SchemaVersion: api.SchemaVersion,
	}
	var err error
	event.Seq, err = tx.conn.insert(
		`INSERT INTO events (id, session_id, tenant, actor, time, type, payload, schema_version) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		event.ID, event.SessionID, event.Tenant, event.Actor, event.Time.UnixMicro(), event.Type, asJSON{payload}, event.SchemaVersion)
	if err != nil {
		return event, fmt.Errorf("append %s: %w", event.Type, err)
	}
	tx.topics = append(tx.topics, LogTopic)
	if _, audit := payload.(api.InputSent); !audit {
		tx.topics = append(tx.topics, NewsTopic)
	}
	return event, nil
}
