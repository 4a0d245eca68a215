package store

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/pgtest"
)

func (f *fixture) create(id string) error {
	return f.Update(f.context(), recording(id, api.SessionCreated{}))
}

// standBy opens the store as soon as it can become the leader.
func standBy(t *testing.T, url string) *fixture {
	t.Helper()
	for tries := time.Tick(200 * time.Millisecond); ; <-tries {
		s, err := Open(t.Context(), url)
		if !errors.Is(err, ErrStandby) {
			require.NoError(t, err)
			f := &fixture{Store: s, t: t, source: url}
			t.Cleanup(f.close)
			return f
		}
	}
}

func assertUnavailable(t *testing.T, err error) {
	t.Helper()
	assert.Equal(t, http.StatusServiceUnavailable, api.AsProblem(err).Status, err)
}

func (f *fixture) assertNotLeader() {
	<-f.Lost()
	assertUnavailable(f.t, f.Leads())
	assertUnavailable(f.t, f.create("late"))
	_, err := Read(f.context(), f.Store, View.Cursor)
	assertUnavailable(f.t, err)
}

func TestOneStoreLeadsAndTheNextContinuesItsLog(t *testing.T) {
	t.Parallel()
	first := fixtureAt(t, pgtest.URL(t))
	first.record("a", api.SessionCreated{})
	cursor := read(first, View.Cursor)

	_, err := Open(t.Context(), first.source)
	require.ErrorIs(t, err, ErrStandby)
	assert.NoError(t, first.Leads())
	assert.NoError(t, Peek(t.Context(), first.source, func(v View) error {
		_, err := v.Sessions().Get("a")
		return err
	}))

	first.close()
	second := fixtureAt(t, first.source)
	second.record("b", api.SessionCreated{})
	assert.Equal(t, []int64{2}, seqs(second.events(api.EventQuery{Cursor: cursor})))
}

// To the database, a leader that is paused looks like one that is cut off.
func TestASilentLeaderIsReplacedAndCommitsNothing(t *testing.T) {
	t.Parallel()
	var failovers sync.WaitGroup
	defer failovers.Wait()
	for moment, stop := range map[string]func(*pgtest.Proxy, *Tx){
		"in a transaction": func(l *pgtest.Proxy, tx *Tx) {
			_, _ = tx.Sessions().Get("lost")
			l.Cut()
		},
		"halfway through a send": func(l *pgtest.Proxy, _ *Tx) { l.CutAt("a marker title") },
	} {
		url := pgtest.URL(t)
		proxy := pgtest.NewProxy(t, url)
		failovers.Go(func() {
			t.Run(moment, func(t *testing.T) {
				old := fixtureAt(t, proxy.URL)
				old.record("kept", api.SessionCreated{})
				old.sessions("", 0)
				waiting, _ := old.Follow(t.Context(), api.EventQuery{})

				assertUnavailable(t, old.Update(t.Context(), func(tx *Tx) error {
					err := recording("lost", api.SessionCreated{Title: "a marker title"})(tx)
					stop(proxy, tx)
					return err
				}))
				<-waiting
				next := standBy(t, url)
				proxy.Restore()
				old.assertNotLeader()
				assert.Equal(t, []string{"kept"}, ids(next.sessions("", 0)))
			})
		})
	}
}

func TestALeaderThatWasPausedInAnUpdateNeitherReadsNorCommits(t *testing.T) {
	t.Parallel()
	old := fixtureAt(t, pgtest.URL(t))
	paused, resume, result := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		result <- old.Update(t.Context(), func(tx *Tx) error {
			err := recording("lost", api.SessionCreated{})(tx)
			_, _ = tx.Sessions().Get("lost")
			close(paused)
			<-resume
			return err
		})
	}()
	<-paused
	next := standBy(t, old.source)
	next.record("new", api.SessionCreated{})

	assertUnavailable(t, old.Leads())
	close(resume)
	assertUnavailable(t, <-result)
	old.assertNotLeader()
	assert.Equal(t, []string{"new"}, ids(next.sessions("", 0)))
}

func TestAReplacedLeaderReadsNothing(t *testing.T) {
	t.Parallel()
	f := fixtureAt(t, pgtest.URL(t))
	require.NoError(t, f.exec(`UPDATE meta SET value = 'a later one' WHERE key = 'term'`))
	_, err := Read(t.Context(), f.Store, View.Cursor)
	assertUnavailable(t, err)
	f.assertNotLeader()
}

func TestACommitWhoseReplyIsLostIsReportedAsUncertain(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	proxy := pgtest.NewProxy(t, url)
	old := fixtureAt(t, proxy.URL)
	old.record("first", api.SessionCreated{Title: "words"})

	proxy.DropAnswersFrom("a marker title")
	err := old.Update(t.Context(), recording("unsure", api.SessionCreated{Title: "a marker title"}))
	assert.True(t, api.HasCode(err, codeDatabaseAway), err)
	old.assertNotLeader()
	proxy.Restore()
	assert.Equal(t, []string{"first", "unsure"}, ids(standBy(t, url).sessions("", 0)))
}

func TestEveryAcknowledgedEventOutlivesACrashOfTheDatabase(t *testing.T) {
	t.Parallel()
	server, err := pgtest.Start(pgtest.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	url, err := server.NewDatabase(t.Context())
	require.NoError(t, err)
	old := fixtureAt(t, url+"&synchronous_commit=off") // The store must override this.

	var acknowledged [4][]string
	var writing, begun sync.WaitGroup
	for writer := range acknowledged {
		begun.Add(1)
		writing.Go(func() {
			for i := 0; ; i++ {
				id := fmt.Sprint(writer, "-", i)
				err := old.create(id)
				if i == 0 {
					begun.Done()
				}
				if err != nil {
					assertUnavailable(t, err)
					return
				}
				acknowledged[writer] = append(acknowledged[writer], id)
			}
		})
	}
	begun.Wait()
	require.NoError(t, server.Crash())
	writing.Wait()
	old.assertNotLeader()
	_, err = Open(t.Context(), url)
	require.ErrorIs(t, err, ErrStandby)

	require.NoError(t, server.Restart())
	next := standBy(t, url)
	stored := read(next, func(v View) ([]string, error) { return readColumn[string](v.conn, `SELECT id FROM sessions`) })
	assert.Subset(t, stored, slices.Concat(acknowledged[:]...))
	next.assertReplayChangesNothing()
}

func TestAWrongURLIsFinalAndNoErrorShowsAPassword(t *testing.T) {
	t.Parallel()
	good, err := url.Parse(pgtest.URL(t))
	require.NoError(t, err)
	password, _ := good.User.Password()
	for _, bad := range []string{
		"postgres://andon:s3cret@" + good.Host + good.Path,
		"postgres://andon@" + good.Host + good.Path + "?password=s3cret",
		"postgres://andon:" + password + "@" + good.Host + "/absent",
		"postgres://andon:a@s3cret@" + good.Host,
		"postgres://andon:1/s3cret@" + good.Host,
		"postgres://andon:s3cret%zz@" + good.Host,
		"postgres://andon:s3cret@" + good.Host + "?sslmode=nonsense",
		"mysql://andon:s3cret@" + good.Host,
	} {
		_, err := Open(t.Context(), bad)
		require.Error(t, err)
		assert.NotErrorIs(t, err, ErrStandby)
		assert.NotRegexp(t, "s3cret|"+password, err.Error())
	}
}
