package store

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func (f *fixture) types(sessionID string) (types []string) {
	for _, event := range f.events(api.EventQuery{SessionID: sessionID}).Events {
		types = append(types, event.Type)
	}
	return types
}

func TestErasingLeavesWhatOutlivesASessionAndReplayAgrees(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.fillTables("old")
		f.record("other", api.SessionCreated{Title: "stays"}, api.SessionEnded{})
		f.record("old", slices.Repeat([]api.Payload{api.InputSent{}}, pruneStep-1)...)
		f.record("old", api.MessageSettled{ID: "message"}, api.SessionEnded{})
		assert.True(t, api.HasCode(f.Erase(t.Context(), "old"), "not_removed"))
		f.record("old", api.SessionRemoved{})
		cursor, other := read(f, View.Cursor), f.types("other")
		endedBefore := func(at time.Time) []string {
			return read(f, func(v View) ([]string, error) { return v.Events().EndedBefore(at) })
		}
		assert.Empty(t, endedBefore(time.Now().Add(-time.Hour)))
		assert.Equal(t, []string{"other", "old"}, endedBefore(time.Now().Add(time.Hour)))
		assert.True(t, api.HasCode(f.Erase(f.as("blue").context(), "old"), "unknown_session"))

		require.NoError(t, f.Update(t.Context(), func(tx *Tx) error { // as if the core was killed after one step
			more, err := tx.eraseSome("old")
			assert.True(t, more)
			return err
		}))
		f.assertReplayChangesNothing()
		require.NoError(t, f.Erase(t.Context(), "old"))
		f.assertReplayChangesNothing()

		assert.Equal(t, []string{"rule.added", "session.removed"}, f.types("old"))
		assert.Equal(t, other, f.types("other"))
		assert.Len(t, read(f, func(v View) ([]api.Rule, error) { return v.Escalations().Rules() }), 1)
		assert.Equal(t, []string{"other"}, endedBefore(time.Now().Add(time.Hour)))
		assert.ErrorContains(t, f.exec(`DELETE FROM events`), "append-only")
		f.reopen()
		f.record("next", api.SessionCreated{})
		assert.Len(t, f.events(api.EventQuery{Cursor: cursor}).Events, 1)
	})
}

func TestABeadsUnmergedBranchIsNeitherForgottenNorBroughtBack(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		onBead := api.SessionCreated{Repo: "/repo", Bead: "bead"}
		f.record("left", onBead, api.WorktreeCreated{Repo: "/repo"}, api.WorktreeChanged{Changes: api.Changes{Files: 1}},
			api.SessionEnded{}, api.SessionRemoved{Removal: api.Removal{KeptBranch: "branch"}})
		assert.True(t, api.HasCode(f.Erase(t.Context(), "left"), api.CodeNotMerged))

		f.record("landed", onBead, api.WorktreeCreated{Repo: "/repo"}, api.LandRequested{}, api.LandSucceeded{}, api.SessionEnded{}, api.SessionRemoved{})
		assert.True(t, api.HasCode(f.Erase(t.Context(), "landed"), "history_needed"))
		for _, id := range []string{"left", "landed"} {
			require.NoError(t, f.Erase(t.Context(), id))
			f.assertReplayChangesNothing()
			assert.Empty(t, read(f, func(v View) ([]LeftBranch, error) { return v.Beads().LeftBranches("/repo") }))
		}
	})
}

func TestARaceKeepsItsEntrantsHistoryUntilTheLastIsRemoved(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t := f.t
		f.record("", api.RaceStarted{ID: "race"})
		for _, id := range []string{"a", "b"} {
			f.record(id, api.SessionCreated{Race: "race"}, api.SessionEnded{})
		}
		f.record("a", api.SessionRemoved{})
		assert.True(t, api.HasCode(f.Erase(t.Context(), "a"), codeHistoryNeeded))

		f.record("b", api.SessionRemoved{})
		for _, id := range []string{"b", "a"} {
			require.NoError(t, f.Erase(t.Context(), id))
			f.assertReplayChangesNothing()
		}
	})
}
