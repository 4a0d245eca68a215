// Package beads tests sessions that work on beads, and dispatch, which starts such sessions by itself.
// Most tests use the stand-in for bd. The heavy ones use the real bd.
package beads

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
