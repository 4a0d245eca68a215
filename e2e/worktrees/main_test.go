// Package worktrees tests a session's files: worktrees, diffs, checkpoints, rewinds, forks and removal,
// in the repository layouts and shell environments that users have.
package worktrees

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
