package holder

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachCPUCanBeClaimedByOneAgentAtATime(t *testing.T) {
	dir := t.TempDir() + "/cores"
	var release func()
	for range runtime.NumCPU() {
		var claimed bool
		release, claimed = claimCPU(dir)
		require.True(t, claimed)
		defer release()
	}
	_, claimed := claimCPU(dir)
	assert.False(t, claimed)

	release()
	release, claimed = claimCPU(dir)
	defer release()
	assert.True(t, claimed)
}
