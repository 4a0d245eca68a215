package store

import (
	"fmt"

	"github.com/andon/andon/api"
)

// table is a projection that stores one JSON document of type T in each row. noun names one row in errors.
type table[T any] struct{ noun, name string }

var (
	messages     = table[api.Message]{"message", "messages"}
	escalations  = table[api.Escalation]{"escalation", "escalations"}
	rules        = table[api.Rule]{"rule", "rules"}
	jobs         = table[api.Job]{"job", "jobs"}
	comments     = table[api.Comment]{"comment", "comments"}
	beadChanges  = table[api.BeadTouch]{"touch", "touches"}   // the changes that sessions made to beads
	leftBranches = table[LeftBranch]{"leftover", "leftovers"} // the unmerged branches of removed sessions
	dispatches   = table[api.Dispatch]{"dispatch", "dispatches"}
)

// sql puts the table's name in a statement, at each %[1]s.
func (t table[T]) sql(statement string) string { return fmt.Sprintf(statement, t.name) }

func (t table[T]) schema() string {
	return t.sql(`
		DROP TABLE IF EXISTS %[1]s;
		CREATE TABLE %[1]s (
		    position   INTEGER PRIMARY KEY, -- the seq of the event that made it
		    id         TEXT NOT NULL,
		    session_id TEXT NOT NULL,
		    tenant     TEXT NOT NULL,
		    state      JSON NOT NULL,
		    UNIQUE (id, tenant)
		) STRICT;
		CREATE INDEX %[1]s_by_session ON %[1]s (session_id, position);`)
}

func (t table[T]) add(tx *Tx, event api.Event, id string, item T) error {
	return tx.conn.exec(t.sql(`
		INSERT INTO %[1]s VALUES (?, ?, ?, ?, ?) ON CONFLICT (id, tenant)
		DO UPDATE SET position = excluded.position, session_id = excluded.session_id, state = excluded.state`),
		event.Seq, id, event.SessionID, event.Tenant, asJSON{item})
}

func (t table[T]) get(v View, id string) (item T, err error) {
	found, err := v.conn.one(t.sql(`SELECT state FROM %[1]s WHERE id = ?`), []any{id}, asJSON{&item})
	if err == nil && !found {
		err = api.NotFound(api.CodeUnknown+t.noun, "there is no %s %.60q", t.noun, id)
	}
	return item, err
}

func (t table[T]) modify(tx *Tx, id string, change func(*T)) error {
	item, err := t.get(tx.View, id)
	if err != nil {
		return err
	}
	change(&item)
	return tx.conn.exec(t.sql(`UPDATE %[1]s SET state = ? WHERE id = ?`), asJSON{item}, id)
}

func (t table[T]) ofSession(v View, sessionID string) ([]T, error) {
	return readJSONColumn[T](v.conn, t.sql(`SELECT state FROM %[1]s WHERE session_id = ? ORDER BY position`), sessionID)
}

func (t table[T]) dropSession(tx *Tx, sessionID string) error {
	return tx.conn.exec(t.sql(`DELETE FROM %[1]s WHERE session_id = ?`), sessionID)
}

// projection has the methods of table[T] that do not depend on T.
type projection interface {
	schema() string
	tableName() string
}

func (t table[T]) tableName() string { return t.name }
