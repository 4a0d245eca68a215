package store

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
)

func TestReplayRebuildsWhatWasProjectedLive(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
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
			all := []any{f.sessions("", 0), read(f, func(v View) ([]session.Session, error) { return v.Sessions().LiveOnWorker("w") })}
			for _, id := range []string{"a", "b", "c"} {
				all = append(all, read(f, func(v View) ([]api.Message, error) { return messages.ofSession(v, id) }))
			}
			return append(all, read(f, func(v View) (session.Session, error) { return v.Sessions().Get("c") }))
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
	})
}

func TestTheLogCanOnlyBeAddedTo(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.record("a", api.SessionCreated{})
		before := f.events(api.EventQuery{})

		assert.ErrorContains(t, f.exec(`UPDATE events SET actor = 'other'`), "append-only")
		assert.ErrorContains(t, f.exec(`DELETE FROM events`), "append-only")
		assert.Equal(t, before, f.events(api.EventQuery{}))
	})
}

func TestAFailingUpdateLeavesTheRestOfItsBatchAlone(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		refusal := errors.New("refused")
		thenReads := func(fn func(*Tx) error) func(*Tx) error {
			return func(tx *Tx) error {
				err := fn(tx)
				_, _ = tx.Sessions().Get("before") // Ignoring the error must not hide the failure.
				return err
			}
		}
		refused := func(fn func(*Tx) error) func(*Tx) error {
			return func(tx *Tx) error { return errors.Join(fn(tx), refusal) }
		}
		steps := []struct {
			fn    func(*Tx) error
			fails string
		}{
			{recording("before", api.SessionCreated{}), ""},
			{refused(recording("unsent", api.SessionCreated{})), "refused"},
			{refused(thenReads(recording("sent", api.SessionCreated{}))), "refused"},
			{recording("before", api.SessionCreated{}), "unique"}, // fails at the next one's read
			{recording("between", api.SessionCreated{}), ""},
			{thenReads(recording("before", api.SessionCreated{})), "unique"},
			{func(tx *Tx) error { return tx.conn.exec(`DELETE FROM nowhere`) }, "nowhere"},
			{recording("after", api.SessionCreated{}), ""},
			{recording("after", api.SessionCreated{}), "unique"}, // fails at the commit
		}
		var batch []*update
		for _, step := range steps {
			batch = append(batch, &update{fn: step.fn, done: make(chan error, 1)})
		}
		// Stop the write loop and commit directly, which is the only way to be sure that the updates share a
		// commit.
		close(f.closing)
		<-f.closed
		f.commit(batch)
		require.NoError(t, f.release())
		f.open()

		for i, step := range steps {
			if err := <-batch[i].done; step.fails == "" {
				assert.NoError(t, err, i)
			} else {
				assert.Contains(t, strings.ToLower(fmt.Sprint(err)), step.fails, i)
			}
		}
		assert.Equal(t, []string{"before", "between", "after"}, ids(f.sessions("", 0)))
		assert.Len(t, f.events(api.EventQuery{}).Events, 3)
	})
}

func TestAnyTextSurvivesARoundTrip(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		const text = "nul \x00, \\u0000, \uFFFD, \\uFFFD, \\\x00, \\ud800, 😀, '\"?1 $1 <b>"
		f.record("a", api.SessionCreated{Title: text, Repo: text, Bead: "b", Parent: "p"}, api.MessageCreated{ID: "m\x00\xff", Text: text + "\xff"})
		f.record("a", api.UnknownPayload{Type: "moon.rose", RawMessage: []byte(`["\ud800","\uFFFD","\ud83d\ude00"]`)})

		events := f.events(api.EventQuery{}).Events
		assert.Equal(t, api.MessageCreated{ID: "m\x00\uFFFD", Text: text + "\uFFFD"}, events[1].Payload)
		assert.Equal(t, api.UnknownPayload{Type: "moon.rose", RawMessage: []byte("[\"\uFFFD\",\"\uFFFD\"," + `"\ud83d\ude00"]`)}, events[2].Payload)
		found := read(f, func(v View) ([]session.Session, error) { return v.Beads().Sessions(text) })
		require.Len(t, found, 1)
		assert.Equal(t, text, found[0].Title)
		assert.Equal(t, []string{"a"}, ids(read(f, func(v View) (api.SessionPage, error) { return v.Sessions().Page("p", "", 0) })))
		_, err := Read(t.Context(), f.Store, func(v View) (session.Session, error) { return v.Sessions().Get("\x00\xff") })
		assert.True(t, api.HasCode(err, "unknown_session"), err)
		f.assertReplayChangesNothing()
	})
}

func TestAFullDiskIsReportedAndTheStoreRecovers(t *testing.T) {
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
	onBoth(t, func(f *fixture) {
		t := f.t
		const writers, each = 32, 10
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
		appended, stop := f.Follow(t.Context(), query)
		defer stop()
		for seen := 0; seen < writers*each; {
			page := f.events(query)
			if len(page.Events) == 0 {
				<-appended
			}
			for _, event := range page.Events {
				require.Equal(t, api.InputSent{Length: next[event.SessionID]}, event.Payload)
				next[event.SessionID]++
			}
			seen, query.Cursor = seen+len(page.Events), page.Cursor
		}
	})
}

func TestTheStoreIsPrivateAndCommitsToDisk(t *testing.T) {
	f := newFixture(t)
	f.record("a", api.SessionCreated{})
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(f.source + suffix)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode(), suffix)
	}
	const full = 2
	var synchronous int
	require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
		_, err := tx.conn.one("PRAGMA synchronous", nil, &synchronous)
		return err
	}))
	assert.Equal(t, full, synchronous)
}

func TestAFollowerIsWokenOnlyForMatchingEvents(t *testing.T) {
	f := newFixture(t)
	red := f.as("red")
	ofSession, _ := f.Follow(t.Context(), api.EventQuery{SessionID: "a", Types: []string{"turn"}})
	ofTenant, _ := f.Follow(red.context(), api.EventQuery{})

	f.record("a", api.SessionCreated{}, api.InputSent{})
	f.record("b", api.SessionCreated{}, api.TurnStarted{})
	assert.Empty(t, ofSession)
	assert.Empty(t, ofTenant)

	f.record("a", api.TurnStarted{})
	red.record("r", api.SessionCreated{})
	assert.Len(t, ofSession, 1)
	assert.Len(t, ofTenant, 1)
}
