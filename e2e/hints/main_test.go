// Package hints tests that the hint in an error message works. Each test causes an error, does what
// the hint says, and checks that the user gets what they wanted. Start reading at hints_test.go.
package hints

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
