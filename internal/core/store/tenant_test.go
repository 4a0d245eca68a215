package store

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

// fillTables adds a row to each of the tables that belong to sessions.
func (f *fixture) fillTables(id string) {
	f.record(id, api.SessionCreated{Title: "shared words", Repo: "/repo", Bead: "bead"},
		api.MessageCreated{ID: "message", Text: id},
		api.EscalationOpened{Request: api.Request{ID: id + "-ask"}},
		api.RuleAdded{Rule: api.Rule{ID: id + "-rule", SessionID: id, Scope: api.RepoScope}},
		api.JobStarted{ID: id + "-job"},
		api.CommentSaved{Comment: api.Comment{ID: id + "-comment"}},
		api.BeadTouched{BeadTouch: api.BeadTouch{ID: "bead"}})
	f.record("", api.DispatchConfigured{Dispatch: api.Dispatch{Repo: "/repo", Agent: id}})
}

func TestATenantSeesNothingOfAnother(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		red, blue := f.as("red"), f.as("blue")
		red.fillTables("r")
		alone := red.projected()
		blue.fillTables("b")

		after := red.projected()
		after["search"] = alone["search"]
		assert.Equal(t, alone, after)
		assert.Equal(t, []string{"b"}, ids(blue.sessions("", 0)))
		assert.Equal(t, []string{"r", "b"}, ids(f.sessions("", 0)))
		assert.Equal(t, []int64{9, 10, 11, 12, 13, 14, 15, 16}, seqs(blue.events(api.EventQuery{})))
		assert.Empty(t, blue.events(api.EventQuery{SessionID: "r"}).Events)
		assert.Equal(t, []int64{9}, blue.search("shared"))
		assert.Equal(t, []int64{9, 1}, f.search("shared"))
		assert.Equal(t, "b", read(blue, func(v View) (api.Message, error) { return v.Sessions().Message("message") }).Text)
		assert.Len(t, read(blue, func(v View) (api.EscalationPage, error) { return v.Escalations().Page(api.EscalationOpen, "", 0) }).Escalations, 1)
		assert.Equal(t, "b", read(blue, func(v View) ([]api.Rule, error) { return v.ForTenant("red").Escalations().Rules() })[0].SessionID)
		assert.Len(t, read(f, func(v View) ([]api.Rule, error) { return v.ForTenant("red").Escalations().Rules() }), 1)
		assert.False(t, read(blue, func(v View) (bool, error) { return v.Sessions().EverExisted("r") }))
		assert.True(t, read(blue, func(v View) (bool, error) { return v.Sessions().IsIDTaken("r") }))
		f.assertReplayChangesNothing()
	})
}

func TestATenantChangesNothingOfAnother(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.as("red").fillTables("r")
		before, blue := f.projected(), f.as("blue")

		for _, event := range []api.Payload{api.SessionCreated{}, api.SessionRemoved{}, api.InputSent{}} {
			assert.True(t, api.HasCode(f.Update(blue.context(), recording("r", event)), "unknown_session"))
		}
		blue.record("", api.RuleRemoved{ID: "r-rule"})
		for _, careless := range []string{
			`DELETE FROM messages`,
			`DELETE FROM jobs WHERE id = 'none' OR id IN (SELECT 'r-job' WHERE 1 = 1)`,
			`UPDATE sessions SET state = (SELECT state FROM rules r WHERE r.id = 'r-rule') RETURNING id`,
		} {
			require.NoError(t, f.Update(blue.context(), func(tx *Tx) error { return tx.conn.exec(careless) }))
		}
		assert.Equal(t, before, f.projected())
	})
}

func TestAQueryThatCannotBeConfinedIsRefused(t *testing.T) {
	f := newFixture(t)
	for _, query := range []string{`SELECT 1 FROM tasks, sessions`, `select 1 from events`, `SELECT 1 FROM "rules"`} {
		_, err := Read(t.Context(), f.Store, func(v View) ([]int64, error) { return readColumn[int64](v.conn, query) })
		assert.ErrorContains(t, err, "can't confine", query)
	}
}

func TestTheCoresOwnEventsTakeTheirSessionsTenant(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.as("red").record("r", api.SessionCreated{})
		f.reopen()
		require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
			_, err := tx.Append("r", "core", api.InputSent{})
			return err
		}))
		f.record("r", api.SessionRemoved{})
		f.record("r", api.RuleRemoved{})
		f.record("d", api.SessionCreated{})

		assert.Equal(t, []int64{1, 2, 3, 4}, seqs(f.as("red").events(api.EventQuery{})))
		assert.Equal(t, []int64{5}, seqs(f.as(api.DefaultTenant).events(api.EventQuery{})))
	})
}

func TestEachTenantHasItsOwnNonces(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		nonce, err := NewIdempotencyKey("key", "request")
		require.NoError(t, err)
		for _, tenant := range []string{"red", "blue"} {
			var answer string
			recall := func(v View) (bool, error) { return v.IdempotencyKeys().Recall(nonce, &answer) }
			assert.False(t, read(f.as(tenant), recall))
			require.NoError(t, f.Update(f.as(tenant).context(), func(tx *Tx) error { return tx.IdempotencyKeys().Remember(nonce, tenant) }))
			assert.True(t, read(f.as(tenant), recall))
			assert.Equal(t, tenant, answer)
		}
	})
}

// spy records the statements that are sent on a connection.
type spy struct {
	driverConn
	sent []statement
}

func (s *spy) send(statements []statement) (int, error) {
	s.sent = append(s.sent, statements...)
	return s.driverConn.send(statements)
}

func TestATenantsReadsUseIndexes(t *testing.T) {
	f := newFixture(t)
	red := f.as("red")
	red.fillTables("r")
	events := func(query api.EventQuery) func(View) (any, error) {
		return func(v View) (any, error) { return v.Events().Page(query) }
	}
	for index, fn := range map[string]func(View) (any, error){
		"events_by_tenant":   events(api.EventQuery{}),
		"events_by_session":  events(api.EventQuery{SessionID: "r", Types: []string{"job"}}),
		"events_by_type":     events(api.EventQuery{Types: []string{"job"}, Reverse: true}),
		"sessions_by_tenant": func(v View) (any, error) { return v.Sessions().Page("", "", 0) },
		"child_sessions":     func(v View) (any, error) { return v.Sessions().Page("r", "", 0) },
		"messages_by_session": func(v View) (any, error) {
			messages, _, err := v.Sessions().LatestMessages("r")
			return messages, err
		},
		"escalations_by_state": func(v View) (any, error) { return v.Escalations().Page(api.EscalationOpen, "", 0) },
	} {
		plans := read(red, func(v View) (plans string, _ error) {
			watched := &spy{driverConn: v.conn.driverConn}
			v.conn.driverConn = watched
			_, err := fn(v)
			v.conn.driverConn = watched.driverConn
			for _, s := range watched.sent {
				s.sql, s.row = "EXPLAIN QUERY PLAN "+s.sql, func(row scanner) (bool, error) {
					var step string
					err := row.Scan(new(int), new(int), new(int), &step)
					plans += step + "\n"
					return true, err
				}
				err = errors.Join(err, v.conn.sendNow(s))
			}
			return plans, err
		})
		assert.Contains(t, plans, index)
		assert.NotRegexp(t, `SCAN (events|sessions|messages|escalations)`, plans)
	}
}
