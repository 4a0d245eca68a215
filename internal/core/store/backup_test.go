package store

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/session"
	"github.com/andon/andon/internal/pgtest"
)

var (
	someEnvs     = Envs{"r": {"KEY": "a \x00 secret"}}
	someNonce, _ = NewIdempotencyKey("key", "request")
)

func readSomeEnvs() (Envs, error) { return someEnvs, nil }

// populate adds rows to the log, the projections, the task queue and the idempotency keys.
func (f *fixture) populate() {
	f.as("red").fillTables("r")
	require.NoError(f.t, f.Update(f.context(), func(tx *Tx) error {
		_, err := tx.Apply(session.Session{Session: api.Session{ID: "d"}}, "test", session.Change{
			Events: []api.Payload{api.SessionCreated{Title: "nul \x00"}},
			Tasks:  []api.Work{{Remove: &api.RemoveOptions{}}},
		})
		return errors.Join(err, tx.IdempotencyKeys().Remember(someNonce, "answer"))
	}))
}

// contents returns everything that must be the same in a copy.
func (f *fixture) contents() []any {
	events := f.events(api.EventQuery{}).Events
	for i := range events {
		events[i].Cursor = ""
	}
	return []any{events, f.projected(),
		read(f, func(v View) (bool, error) { return v.Tasks().IsRemoving("d") }),
		read(f, func(v View) (bool, error) { return v.IdempotencyKeys().Recall(someNonce, new(string)) })}
}

func (f *fixture) envs() Envs {
	return Envs{"r": read(f, func(v View) (map[string]string, error) { return v.Envs().Get("r") })}
}

func TestAMoveCopiesEverythingAndMarksTheFileAsMoved(t *testing.T) {
	t.Parallel()
	from, url := newFixture(t), pgtest.URL(t)
	from.populate()
	want := from.contents()
	cursor := read(from, View.Cursor)
	from.close()
	again := newFile(t) // as if the move was killed before it marked the file
	require.NoError(t, copyFile(from.source, again))

	for _, path := range []string{from.source, again} {
		require.NoError(t, Move(t.Context(), path, url, readSomeEnvs))
		_, err := Open(t.Context(), path)
		assert.ErrorContains(t, err, "moved to postgres://127.0.0.1")
	}
	to := fixtureAt(t, url)
	assert.Equal(t, want, to.contents())
	assert.Equal(t, someEnvs, to.envs())
	to.record("next", api.SessionCreated{})
	assert.Len(t, to.events(api.EventQuery{Cursor: cursor}).Events, 1)
}

func TestAMoveToADatabaseThatIsInUseOrNotEmptyChangesNothing(t *testing.T) {
	t.Parallel()
	from, to := newFixture(t), fixtureAt(t, pgtest.URL(t))
	from.populate()
	to.record("theirs", api.SessionCreated{})
	ours, theirs := from.contents(), to.contents()
	from.close()

	assert.ErrorIs(t, Move(t.Context(), from.source, to.source, readSomeEnvs), ErrStandby)
	to.close()
	assert.ErrorContains(t, Move(t.Context(), from.source, to.source, readSomeEnvs), "not empty")
	from.open()
	to.open()
	assert.Equal(t, ours, from.contents())
	assert.Equal(t, theirs, to.contents())
}

func TestABackupRestoresToEitherDatabaseAndOldCursorsAreRefused(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.populate()
		want := f.contents()
		cursors := []string{read(f, View.Cursor)}
		backup := newFile(t)
		require.NoError(t, f.Backup(f.as("blue").context(), backup, func() (Envs, error) {
			f.record("meanwhile", api.SessionCreated{})
			return someEnvs, nil
		}))
		lastTask := f.cache.lastTask

		for name, place := range databases {
			source, envs := place(t), Envs{}
			restore := func() error {
				return Restore(t.Context(), RestoreOptions{Backup: backup}, newFile(t), source, func(given Envs) error {
					envs = given
					return nil
				})
			}
			require.NoError(t, restore(), name)
			assert.ErrorContains(t, restore(), "not empty", name)
			restored := fixtureAt(t, source)
			assert.Equal(t, want, restored.contents(), name)
			if restored.Shared() {
				envs = restored.envs()
			}
			assert.Equal(t, someEnvs, envs, name)
			assert.Greater(t, restored.cache.lastTask, lastTask, name)
			for _, cursor := range cursors {
				_, err := Read(t.Context(), restored.Store, func(v View) (api.EventPage, error) { return v.Events().Page(api.EventQuery{Cursor: cursor}) })
				assert.True(t, api.HasCode(err, "cursor_gone"), "%s: %v", name, err)
			}
			cursors = append(cursors, read(restored, View.Cursor))
		}
	})
}

func TestADamagedBackupIsRefused(t *testing.T) {
	f, backup, target := newFixture(t), newFile(t), newFile(t)
	f.populate()
	require.NoError(t, f.Backup(t.Context(), backup, readSomeEnvs))
	whole, err := os.ReadFile(backup)
	require.NoError(t, err)

	for _, damaged := range [][]byte{nil, bytes.Repeat([]byte("junk"), 2000), whole[:len(whole)/2], slices.Concat(whole[:8192], make([]byte, len(whole)-8192))} {
		require.NoError(t, os.WriteFile(backup, damaged, 0o600))
		assert.ErrorContains(t, Restore(t.Context(), RestoreOptions{Backup: backup}, newFile(t), target, func(Envs) error { return nil }), "not a whole backup")
		assert.NoFileExists(t, target)
	}
}

func TestARestoreBringsBackNoTokenUnlessAsked(t *testing.T) {
	f, backup := newFixture(t), newFile(t)
	named := func(id string) Token { return Token{TokenInfo: api.TokenInfo{ID: id}, Hash: id} }
	require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
		return errors.Join(tx.Tokens().Save(named("revoked since")), tx.Tokens().Revoke(named("revoked before")))
	}))
	require.NoError(t, f.Backup(t.Context(), backup, readSomeEnvs))

	for _, keep := range []bool{false, true} {
		source := newFile(t)
		require.NoError(t, Restore(t.Context(), RestoreOptions{backup, keep}, newFile(t), source, func(Envs) error { return nil }))
		restored := fixtureAt(t, source)
		token := func(id string) Token {
			return read(restored, func(v View) (Token, error) { return v.Tokens().Get(id) })
		}
		assert.Equal(t, keep, token("revoked since").ID != "")
		assert.True(t, token("revoked before").Revoked)
	}
}
