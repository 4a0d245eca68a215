//go:build heavy

// Package sandboxes tests sessions in real Docker, Kubernetes and QEMU. Package engines tests the engines without a core.
// The tests are heavy, and need the rigs: run scripts/test-heavy sandboxes. Start reading at engines_linux_test.go.
package sandboxes

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
