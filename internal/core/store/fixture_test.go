package store

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/pgtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fixture struct {
	*Store
	t      *testing.T
	source string
	tenant string
}

// databases has, for each kind of database, a function that returns the location for a new store.
var databases = map[string]func(testing.TB) string{"sqlite": newFile, "postgres": pgtest.URL}

func newFile(tb testing.TB) string {
	tb.Helper()
	return filepath.Join(tb.TempDir(), "a ?#%.db")
}

// onBoth runs a test on each database.
func onBoth(t *testing.T, test func(*fixture)) {
	t.Helper()
	t.Parallel()
	for name, place := range databases {
		t.Run(name, func(t *testing.T) { test(fixtureAt(t, place(t))) })
	}
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	return fixtureAt(t, newFile(t))
}

func fixtureAt(t *testing.T, source string) *fixture {
	t.Helper()
	f := &fixture{t: t, source: source}
	f.open()
	t.Cleanup(f.close)
	return f
}

func (f *fixture) close() {
	if f.Store != nil {
		assert.NoError(f.t, f.Close())
		f.Store = nil
	}
}

// as returns a fixture for the same store that is restricted to a tenant.
func (f *fixture) as(tenant string) *fixture {
	return &fixture{Store: f.Store, t: f.t, tenant: tenant}
}

func (f *fixture) context() context.Context { return WithTenant(f.t.Context(), f.tenant) }

func (f *fixture) open() {
	opened, err := Open(f.t.Context(), f.source)
	require.NoError(f.t, err)
	f.Store = opened
}

func (f *fixture) reopen() {
	f.close()
	f.open()
}

func (f *fixture) exec(query string) error {
	return f.Update(f.context(), func(tx *Tx) error { return tx.conn.script(query) })
}

// record logs and projects events of a session, which need not exist yet.
func (f *fixture) record(id string, events ...api.Payload) {
	require.NoError(f.t, f.Update(f.context(), recording(id, events...)))
}

func recording(id string, events ...api.Payload) func(*Tx) error {
	return func(tx *Tx) error {
		s, _ := tx.Sessions().Get(id)
		s.ID = id
		_, err := tx.Apply(s, "test", session.Change{Events: events})
		return err
	}
}

func read[T any](f *fixture, fn func(View) (T, error)) T {
	result, err := Read(f.context(), f.Store, fn)
	require.NoError(f.t, err)
	return result
}

func (f *fixture) events(query api.EventQuery) api.EventPage {
	return read(f, func(v View) (api.EventPage, error) { return v.Events().Page(query) })
}

func (f *fixture) sessions(cursor string, limit int) api.SessionPage {
	return read(f, func(v View) (api.SessionPage, error) { return v.Sessions().Page("", cursor, limit) })
}

func ids(page api.SessionPage) (ids []string) {
	for _, s := range page.Sessions {
		ids = append(ids, s.ID)
	}
	return ids
}

func seqs(page api.EventPage) (seqs []int64) {
	for _, event := range page.Events {
		seqs = append(seqs, event.Seq)
	}
	return seqs
}

// projected reads every row of every projection.
func (f *fixture) projected() map[string][]string {
	all := map[string][]string{}
	for _, name := range projectionNames() {
		all[name] = read(f, func(v View) ([]string, error) {
			return readColumn[string](v.conn, `SELECT position || ' ' || id || ' ' || tenant || ' ' || CAST(state AS TEXT) FROM `+name+` ORDER BY position`)
		})
	}
	all["search"] = read(f, func(v View) ([]string, error) {
		return readColumn[string](v.conn, `SELECT CAST(rowid AS TEXT) AS seq FROM search ORDER BY rowid`)
	})
	return all
}

func (f *fixture) assertReplayChangesNothing() {
	stored := f.projected()
	require.NoError(f.t, f.Update(f.context(), (*Tx).Replay))
	assert.Equal(f.t, stored, f.projected())
}
