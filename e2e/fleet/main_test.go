// Package fleet tests Andon on several machines: remote workers, clones of a git URL, standby cores and proxies.
package fleet

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
