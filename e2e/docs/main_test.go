// Package docs tests that the manual is true: it runs the commands and programs that the pages show.
package docs

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
