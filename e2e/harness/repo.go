package harness

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

// ConfigureRepo replaces the config file with one [[repos]] table for a.Repo, which has these settings.
func ConfigureRepo(a *Andon, settings string) {
	a.WriteFile(a.Config, fmt.Sprintf("[[repos]]\npath = %q\n%s\n", a.Repo, settings))
}

// AddMonorepo commits a service in a subfolder, and returns that folder.
// Both it and the top of the repository get an ignored .env file.
func AddMonorepo(t *testing.T, a *Andon) (service string) {
	t.Helper()
	RunInShell(t, a, a.Repo, `mkdir -p services/mail; echo mail > services/mail/name; printf '.env\nbuilt\n' > .gitignore
		git add .; git commit -qm Mail; echo top > .env; echo deep > services/mail/.env`)
	return filepath.Join(a.Repo, "services/mail")
}

// AwaitCheckpointWith waits for the first checkpoint that contains this file, and returns it.
func AwaitCheckpointWith(t *testing.T, a *Andon, s *Session, name string) (found api.Checkpoint) {
	t.Helper()
	seen := 0
	a.Await("a checkpoint with "+name, func() bool {
		for _, found = range checkpointsOf(t, a, s)[seen:] {
			seen++
			if a.Git(a.Repo, "ls-tree", "--name-only", found.Commit, name) != "" {
				return true
			}
		}
		return false
	})
	return found
}

func checkpointsOf(t *testing.T, a *Andon, s *Session) []api.Checkpoint {
	t.Helper()
	return Must(a.Client.Checkpoints(a.Context(), s.ID))(t)
}

// AssertNothingMade checks that no session has left a branch, a worktree or a socket.
func AssertNothingMade(t *testing.T, a *Andon) {
	t.Helper()
	assert.Equal(t, "main", a.Git(a.Repo, "branch", "--format=%(refname:short)"))
	assert.NotContains(t, a.Git(a.Repo, "worktree", "list"), "\n")
	for _, pattern := range []string{"worktrees/*/*", "run/*"} {
		assert.Empty(t, Must(filepath.Glob(filepath.Join(a.Data, pattern)))(t))
	}
}
