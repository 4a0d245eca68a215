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

// Applied is the result of a change.
type Applied struct {
	Session session.Session
	TaskID  int64 // the last task that it queued, if any
}

// Apply logs a change's events, projects them and queues its tasks. For a new
// session, s holds only the id and, to spare a read, perhaps the tenant.
func (tx *Tx) Apply(s session.Session, actor string, change session.Change) (Applied, error) {
	applied, seq := Applied{Session: s}, s.Seq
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
	if applied.Session.Seq != seq {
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

// withStoredText fills in the text of a user's message that is sent again. A session's
// state leaves the text out, because that state is read and written whole for every event.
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

// Append logs an event without projecting it. It is for audit records,
// and refuses an event that changes any state or is searchable.
func (tx *Tx) Append(sessionID, actor string, payload api.Payload) (api.Event, error) {
	return tx.AppendAs(newEventID(), sessionID, actor, payload)
}

// AppendAs is Append for an event that HasEvent must know again.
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

func (tx *Tx) log(eventID, sessionID, tenant, actor string, payload api.Payload) (event api.Event, err error) {
	if tx.ledger.head == 0 {
		tx.ledger.head, err = tx.head()
		if err != nil {
			return event, err
		}
	}
	tx.ledger.head++
	event = api.Event{
		ID:            eventID,
		Seq:           tx.ledger.head,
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
	tx.logged[tidings{tenant, sessionID, event.Type}] = true
	return event, nil
}

// maxOwners bounds the ledger's memory.
const maxOwners = 1 << 16

// ledger is what the one writer knows without asking the database.
type ledger struct {
	head     int64             // the last seq, or zero if that must be read
	lastTask int64             // the last task's id
	owners   map[string]string // some sessions' tenants, which never change
}

func (w TaskWriter) nextID() int64 {
	w.tx.ledger.lastTask++
	return w.tx.ledger.lastTask
}

// tenantFor gives the tenant of a session's events: its own or, if it is new or
// no session, the caller's.
func (tx *Tx) tenantFor(s session.Session) (owner string, err error) {
	owner = cmp.Or(s.Tenant, tx.ledger.owners[s.ID])
	if owner == "" && s.ID != "" {
		owner, err = tx.ownerOf(s.ID)
		if err != nil {
			return "", err
		}
		if tx.ledger.owners == nil || len(tx.ledger.owners) == maxOwners {
			tx.ledger.owners = map[string]string{}
		}
		tx.ledger.owners[s.ID] = owner
	}
	if owner != "" && !tx.sees(owner) {
		return "", UnknownSession(s.ID)
	}
	return cmp.Or(owner, tx.conn.tenant, api.DefaultTenant), nil
}
