//go:build heavy

package beads

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/e2e/harness"
)

func TestBeadsWithTheRealBD(t *testing.T) { testBeads(t, harness.WithRealBeads) }

func TestReadingFromTheRealBDDoesNotInvalidateTheCachedBacklog(t *testing.T) {
	a := harness.Start(t, harness.WithRealBeads())
	a.Beads.Add(harness.Bead{ID: "t-a"})
	bd, err := os.Readlink(a.Path("bin/bd"))
	require.NoError(t, err)
	require.NoError(t, os.Remove(a.Path("bin/bd")))
	counting := fmt.Sprintf("#!/bin/sh\necho \"$1\" >> '%s'\nexec '%s' \"$@\"\n", a.Path("calls"), bd)
	require.NoError(t, os.WriteFile(a.Path("bin/bd"), []byte(counting), 0o700))

	harness.BacklogOf(t, a)
	a.Beads.Get("t-a")
	a.Beads.Run("export")
	harness.BacklogOf(t, a)
	assert.Equal(t, "ready\nlist\nshow\nexport\n", a.ReadFile(a.Path("calls")))
}
