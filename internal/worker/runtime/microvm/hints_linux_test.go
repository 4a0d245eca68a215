package microvm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASlowMachineBootsOnceTheStartLimitIsRaised(t *testing.T) {
	f := newFixture(t)
	f.scriptQEMU("exec sleep 600")
	f.StartLimitSeconds = 1
	require.ErrorContains(t, f.start(), "raise start_limit_seconds")

	// This stand-in also takes longer than the old limit.
	f.scriptQEMU("sleep 2; boot")
	f.StartLimitSeconds = 120

	assert.NoError(t, f.start())
}
