package store

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

// Applied is the result of Tx.Apply.
type Applied struct {
	Session session.Session
	TaskID  int64 // the last task that the change queued, or zero
}

// Apply logs a change's events, updates the projections and queues the change's tasks. For a new session, only s.ID
// must be set. If s.Tenant is set too, Apply makes one query fewer.
func (tx *Tx) Apply(s session.Session, actor string, change session.Change) (Applied, error) {
	applied := Applied{Session: s}
	tenant, err := tx.tenantFor(s)
	if err != nil {
		return applied, err
	}
	for _, payload := range change.Events {
		payload, err := tx.withStoredText(payload)
		if err != nil {
			return applied, err
		}
		event, err := tx.log(newEventID(), s.ID, tenant, actor, payload)
		if err != nil {
			return applied, err
		}
		applied.Session, err = tx.projector().project(applied.Session, event)
		if err != nil {
			return applied, err
		}
	}
	if applied.Session.Seq != s.Seq {
		if err := tx.projector().saveSession(applied.Session); err != nil {
			return applied, err
		}
	}
	for _, work := range change.Tasks {
		applied.TaskID, err = tx.Tasks().enqueue(applied.Session, work)
		if err != nil {
			return applied, err
		}
	}
	return applied, tx.Tasks().syncWithSession(s, applied.Session)
}

// withStoredText fills in the text of a user's message that is being sent again. A session's state does not hold
// the text, because the whole state is read and written for every event.
func (tx *Tx) withStoredText(payload api.Payload) (api.Payload, error) {
	resent, ok := payload.(api.MessageCreated)
	if !ok || resent.Role != api.RoleUser || resent.Text != "" {
		return payload, nil
	}
	stored, err := tx.Sessions().Message(resent.ID)
	if api.HasCode(err, api.CodeUnknownMessage) {
		return payload, nil
	}
	resent.Text = stored.Text
	return resent, err
}

// Append logs an event without updating any projection. It is for audit records, and refuses an event that changes
// state or is searchable.
func (tx *Tx) Append(sessionID, actor string, payload api.Payload) (api.Event, error) {
	return tx.AppendAs(newEventID(), sessionID, actor, payload)
}

// AppendAs is like Append, but the caller chooses the event's id, so that EventReader.Has can find it later.
func (tx *Tx) AppendAs(eventID, sessionID, actor string, payload api.Payload) (api.Event, error) {
	if traits := api.TraitsOf(payload); traits.Effect != api.LogOnly || traits.Search != "" {
		return api.Event{}, fmt.Errorf("%s must be logged with Apply, which projects it", payload.EventType())
	}
	tenant, err := tx.tenantFor(session.Session{Session: api.Session{ID: sessionID}})
	if err != nil {
		return api.Event{}, err
	}
	return tx.log(eventID, sessionID, tenant, actor, payload)
}

func newEventID() string { return strings.ToLower(rand.Text()) }

// log inserts an event with the next sequence number, and records it so that the commit wakes the readers that wait
// for it.
func (tx *Tx) log(eventID, sessionID, tenant, actor string, payload api.Payload) (event api.Event, err error) {
	if tx.cache.head == 0 {
		tx.cache.head, err = tx.head()
		if err != nil {
			return event, err
		}
	}
	tx.cache.head++
	event = api.Event{
		ID:            eventID,
		Seq:           tx.cache.head,
		SessionID:     sessionID,
		Tenant:        tenant,
		Actor:         actor,
		Time:          time.Now().UTC().Truncate(time.Microsecond),
		Type:          payload.EventType(),
		Payload:       payload,
		SchemaVersion: api.SchemaVersion,
	}
	err = tx.conn.exec(`INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		event.Seq, event.ID, sessionID, tenant, actor, event.Time.UnixMicro(), event.Type, asJSON{payload}, event.SchemaVersion)
	if err != nil {
		return event, fmt.Errorf("append %s: %w", event.Type, err)
	}
	tx.logged[eventKey{tenant, sessionID, event.Type}] = true
	return event, nil
}

// maxCachedTenants limits the memory that writerCache.tenants uses.
const maxCachedTenants = 1 << 16

// writerCache holds what the writer knows without a query. It stays correct because there is only one writer.
type writerCache struct {
	head     int64             // the last event's seq, or zero if it must be read from the database
	lastTask int64             // the last task's id
	tenants  map[string]string // the tenant of some sessions, by session id; a session's tenant never changes
}

func (w TaskWriter) nextID() int64 {
	w.tx.cache.lastTask++
	return w.tx.cache.lastTask
}

// tenantFor returns the tenant that a session's events belong to. Usually that is the session's tenant. For a new
// session, or an event without a session, it is the caller's tenant.
func (tx *Tx) tenantFor(s session.Session) (owner string, err error) {
	owner = cmp.Or(s.Tenant, tx.cache.tenants[s.ID])
	if owner == "" && s.ID != "" {
		owner, err = tx.tenantOfSession(s.ID)
		if err != nil {
			return "", err
		}
		if tx.cache.tenants == nil || len(tx.cache.tenants) == maxCachedTenants {
			tx.cache.tenants = map[string]string{}
		}
		tx.cache.tenants[s.ID] = owner
	}
	if owner != "" && !tx.sees(owner) {
		return "", UnknownSession(s.ID)
	}
	return cmp.Or(owner, tx.conn.tenant, api.DefaultTenant), nil
}
