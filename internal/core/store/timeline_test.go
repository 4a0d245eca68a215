package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func TestCheckpointsForksAndRacesAreReadByTheirTenantAlone(t *testing.T) {
	onBoth(t, func(f *fixture) {
		t, shop := f.t, f.as("shop")
		shop.record("", api.RaceStarted{ID: "race"})
		shop.record("a", api.SessionCreated{Race: "race"}, api.CheckpointCreated{ID: "a-1", Number: 1}, api.RacePinned{Commit: "c0ffee"})
		shop.record("b", api.SessionCreated{Fork: &api.Fork{SessionID: "a"}})
		checkpoints := func(v View) (api.CheckpointPage, error) { return v.Checkpoints().Page("a", "", 0) }
		races := func(v View) (api.RacePage, error) { return v.Races().Page("", 0) }
		fork := func(v View) (string, error) { return v.Sessions().StartingFork("a") }

		first := read(shop, func(v View) (api.Checkpoint, error) { return v.Checkpoints().Get("a", "1") })
		assert.Equal(t, []api.Checkpoint{first}, read(shop, checkpoints).Checkpoints)
		assert.Equal(t, "b", read(shop, fork))
		listed := read(shop, races).Races
		require.Len(t, listed, 1)
		assert.Equal(t, "c0ffee", listed[0].Commit)

		other := f.as("other")
		assert.Empty(t, read(other, checkpoints).Checkpoints)
		assert.Empty(t, read(other, races).Races)
		assert.Empty(t, read(other, fork))
		f.assertReplayChangesNothing()

		shop.record("a", api.SessionRemoved{})
		assert.Empty(t, read(shop, checkpoints).Checkpoints)
		assert.Empty(t, read(shop, races).Races)
	})
}
