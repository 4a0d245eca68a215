// Package agents tests how Andon drives an agent: messages, turns, approvals, status and cost.
// It uses the stand-in agents and real Pi. The other real agents are in package realagents.
package agents

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
