// Package access tests who may do what: tokens, roles, tenants and browser origins.
// It also tests that secrets stay out of logs and files.
package access

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
