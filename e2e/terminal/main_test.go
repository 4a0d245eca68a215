// Package terminal tests a session's terminal: input, the screen that viewers get, recordings and andon attach.
package terminal

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
