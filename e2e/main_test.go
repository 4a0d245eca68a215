package e2e_test

import (
	"testing"

	"github.com/andon/andon/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }
