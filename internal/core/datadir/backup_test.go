package datadir

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMovingAFolderWithoutAStoreSaysSo(t *testing.T) {
	err := Move(t.Context(), Location{DataDir: t.TempDir()})
	assert.ErrorContains(t, err, "there is no store to move: ")
}
