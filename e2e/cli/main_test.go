// Package cli tests the andon command: its flags, its output and its exit codes.
// The commands of a larger feature, such as land, are tested in that feature's package.
package cli

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
