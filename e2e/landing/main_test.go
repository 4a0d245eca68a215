// Package landing tests how a session's work reaches a branch: review, conflict forecasts, checks,
// the landing queue, pull requests and races.
package landing

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
