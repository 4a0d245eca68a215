package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fixture struct {
	*Store
	t    *testing.T
	path string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, path: filepath.Join(t.TempDir(), "a ?#%.db")}
	f.open()
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	return f
}

func (f *fixture) open() {
	opened, err := Open(f.t.Context(), f.path)
	require.NoError(f.t, err)
	f.Store = opened
}

func (f *fixture) reopen() {
	require.NoError(f.t, f.Close())
	f.open()
}

func (f *fixture) exec(query string) error {
	return f.Update(f.t.Context(), func(tx *Tx) error { return tx.conn.exec(query) })
}

// record logs and projects events of a session, which need not exist yet.
func (f *fixture) record(id string, events ...api.Payload) {
	require.NoError(f.t, f.Update(f.t.Context(), recording(id, events...)))
}

func recording(id string, events ...api.Payload) func(*Tx) error {
	return func(tx *Tx) error {
		s, _ := tx.Session(id)
		s.ID = id
		_, err := tx.Apply(s, "test", session.Change{Events: events})
		return err
	}
}

func read[T any](f *fixture, fn func(View) (T, error)) T {
	result, err := Read(f.t.Context(), f.Store, fn)
	require.NoError(f.t, err)
	return result
}

func (f *fixture) events(query api.EventQuery) api.EventPage {
	return read(f, func(v View) (api.EventPage, error) { return v.Events(query) })
}

func (f *fixture) sessions(cursor string, limit int) api.SessionPage {
	return read(f, func(v View) (api.SessionPage, error) { return v.Sessions("", cursor, limit) })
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

func TestReplayRebuildsWhatWasProjectedLive(t *testing.T) {
	f := newFixture(t)
	for _, id := range []string{"c", "b", "a"} {
		f.record(id, api.SessionCreated{Title: id, Command: []string{"vim"}}, api.MessageCreated{ID: id + "1", Text: "one"})
	}
	for _, id := range []string{"a", "b", "c"} {
		f.record(id, api.SessionAssigned{Worker: "w"}, api.WorktreeCreated{Worktree: api.Worktree{Branch: id}}, api.SessionLaunched{Port: 1})
		f.record(id, api.StatusChanged{Status: api.Idle}, api.MessageDispatched{ID: id + "1"}, api.MessageCreated{ID: id + "2", Text: "two"})
	}
	f.record("a", api.MessageSettled{ID: "a1", State: api.MessageUncertain, Error: "why"}, api.StatusChanged{Status: api.Unreachable})
	f.record("b", api.SessionEnded{Reason: api.Lost}, api.SessionRemoved{})
	f.record("c", api.SessionEnded{Reason: api.Lost}, api.SessionResumed{}, api.SessionEnded{Reason: api.Exited, ExitCode: new(3)})
	f.record("b", api.InputSent{}, api.UnknownPayload{Type: "moon.rose", RawMessage: []byte("{}")})

	projections := func() []any {
		all := []any{f.sessions("", 0), read(f, func(v View) ([]session.Session, error) { return v.LiveSessions("w") })}
		for _, id := range []string{"a", "b", "c"} {
			all = append(all, read(f, func(v View) ([]api.Message, error) { return v.Messages(id) }))
		}
		return append(all, read(f, func(v View) (session.Session, error) { return v.Session("c") }))
	}
	live := projections()
	require.Equal(t, []string{"c", "a"}, ids(f.sessions("", 0)))

	for _, damage := range []string{
		`DROP TABLE messages`,
		`UPDATE sessions SET state = '{}'; UPDATE meta SET value = 'older' WHERE key = 'projection_version'`,
	} {
		require.NoError(t, f.exec(damage))
		f.reopen()
		assert.Equal(t, live, projections(), damage)
	}
}

func TestTheLogCanOnlyBeAddedTo(t *testing.T) {
	f := newFixture(t)
	f.record("a", api.SessionCreated{})
	before := f.events(api.EventQuery{})

	assert.ErrorContains(t, f.exec(`UPDATE events SET actor = 'other'`), "append-only")
	assert.ErrorContains(t, f.exec(`DELETE FROM events`), "append-only")
	assert.Equal(t, before, f.events(api.EventQuery{}))
}

func TestAFailingUpdateLeavesTheRestOfItsBatchAlone(t *testing.T) {
	f := newFixture(t)
	refusal := errors.New("refused")
	var batch []*update
	for _, fn := range []func(*Tx) error{
		recording("before", api.SessionCreated{}),
		func(tx *Tx) error { return errors.Join(recording("refused", api.SessionCreated{})(tx), refusal) },
		recording("before", api.SessionCreated{}), // SQLite refuses the second of its writes
		recording("after", api.SessionCreated{}),
	} {
		batch = append(batch, &update{fn, make(chan error, 1)})
	}
	f.commit(batch) // Nothing else can be sure of sharing a commit.

	assert.NoError(t, <-batch[0].done)
	assert.ErrorIs(t, <-batch[1].done, refusal)
	assert.ErrorContains(t, <-batch[2].done, "UNIQUE")
	assert.NoError(t, <-batch[3].done)
	assert.Equal(t, []string{"before", "after"}, ids(f.sessions("", 0)))
	assert.Len(t, f.events(api.EventQuery{}).Events, 2)
}

func TestAFullDiskIsNamedAndTheStoreGoesOnAfterIt(t *testing.T) {
	f := newFixture(t)
	big := recording("a", api.SessionCreated{Title: string(make([]byte, 1<<20))})
	require.NoError(t, f.exec(`PRAGMA max_page_count = 1`)) // SQLite's stand-in for a full disk

	err := f.Update(t.Context(), big)
	assert.True(t, api.HasCode(err, "storage_full"), err)
	assert.Empty(t, f.events(api.EventQuery{}).Events)

	require.NoError(t, f.exec(`PRAGMA max_page_count = 1000000`))
	assert.NoError(t, f.Update(t.Context(), big))
}

func TestAFollowerSeesEveryConcurrentAppendOnceAndInOrder(t *testing.T) {
	const writers, each = 32, 10
	f := newFixture(t)
	var writing sync.WaitGroup
	defer writing.Wait()
	for writer := range writers {
		writing.Go(func() {
			for i := range each {
				assert.NoError(t, f.Update(t.Context(), recording(fmt.Sprint(writer), api.InputSent{Length: i})))
			}
		})
	}

	next, query := map[string]int{}, api.EventQuery{Limit: 7}
	for seen := 0; seen < writers*each; {
		page, err := Await(t.Context(), f.Store, LogTopic, func(v View) (api.EventPage, bool, error) {
			page, err := v.Events(query)
			return page, len(page.Events) > 0, err
		})
		require.NoError(t, err)
		for _, event := range page.Events {
			require.Equal(t, api.InputSent{Length: next[event.SessionID]}, event.Payload)
			next[event.SessionID]++
		}
		seen, query.Cursor = seen+len(page.Events), page.Cursor
	}
}

func TestTheStoreIsPrivateAndCommitsToDisk(t *testing.T) {
	f := newFixture(t)
	f.record("a", api.SessionCreated{})
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(f.path + suffix)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode(), suffix)
	}
	const full = 2
	var synchronous int
	_, err := f.writer.one("PRAGMA synchronous", nil, &synchronous)
	require.NoError(t, err)
	assert.Equal(t, full, synchronous)
}
