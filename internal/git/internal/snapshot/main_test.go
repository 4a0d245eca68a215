package snapshot_test

import (
	"testing"

	"github.com/andon/andon/internal/git/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }
