//go:build heavy

package server

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

func TestFiftyStalledViewersOfAFloodCostBoundedMemoryAndAreDropped(t *testing.T) {
	const flood = 200 << 20
	a := harness.Start(t)
	s := a.Puppet("-wait", "-flood", fmt.Sprint(flood))
	core := harness.Must(process.NewProcess(int32(a.Core().PID())))(t)
	files := func() int {
		_, ofTheStore := a.Core().StoreHandles()
		return int(harness.Must(core.NumFDs())(t)) - ofTheStore
	}
	filesBefore := files()
	stalled := stalledViewers(t, a, s, 50)

	assert.Equal(t, flood, watchFlood(t.Context(), t, a, s))

	assert.Less(t, harness.Must(core.MemoryInfo())(t).RSS, uint64(flood), "the core holds less than the flood")
	// Reading would end the stall, so the drop is seen from the core's side first.
	a.Await("the stalled viewers to be dropped", func() bool { return files() <= filesBefore+2 })
	for _, conn := range stalled {
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(harness.Timeout)))
		harness.Must(io.Copy(io.Discard, conn))(t)
	}
	assert.Contains(t, s.Watch().Text(), "done")
}
