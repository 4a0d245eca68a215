package agent

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAgentsBeyondTheMachinesCoresYield(t *testing.T) {
	dir := t.TempDir() + "/cores"
	var release func()
	for range runtime.NumCPU() {
		var taken bool
		release, taken = TakeCore(dir)
		require.True(t, taken)
		defer release()
	}
	_, taken := TakeCore(dir)
	assert.False(t, taken)

	release()
	release, taken = TakeCore(dir)
	defer release()
	assert.True(t, taken)
}
