// Package sessions tests a session from its start to its end: environment, messages, questions, jobs,
// notices and restarts of the core.
package sessions

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
