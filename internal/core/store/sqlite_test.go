package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The pragmas have an effect only on macOS, but can be read back anywhere.
func TestCommitsAndCheckpointsAskForAFullSync(t *testing.T) {
	f := newFixture(t)
	for _, pragma := range []string{"fullfsync", "checkpoint_fullfsync"} {
		var on int
		require.NoError(t, f.Update(t.Context(), func(tx *Tx) error {
			_, err := tx.conn.one("PRAGMA "+pragma, nil, &on)
			return err
		}))
		assert.Equal(t, 1, on, pragma)
	}
}
