package worktrees

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func pathsInDiff(t *testing.T, a *harness.Andon, s *harness.Session) (paths []string) {
	t.Helper()
	for _, file := range harness.Must(a.Client.Compare(a.Context(), s.ID, api.DiffQuery{}))(t).Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func TestResumingAsAdvisedAfterADeletedFolderBringsTheWorkBack(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	a.WriteFile(s.Path("draft"), "only copy")
	a.MustRun("checkpoint", s.ID)
	require.NoError(t, os.RemoveAll(s.Path("")))
	s.Stop()
	require.Contains(t, a.Run("diff", s.ID).Stderr, "resume")

	a.MustRun("resume", s.ID)
	assert.Equal(t, "only copy", a.ReadFile(s.Path("draft")))

	s.Stop()
	require.Contains(t, a.Run("rm", s.ID).Stderr, "--force")
	assert.Contains(t, a.MustRun("rm", "--force", s.ID), "refs/andon/trash/"+s.ID)
	assert.Equal(t, "only copy", a.Git(a.Repo, "show", "refs/andon/trash/"+s.ID+":draft"))
}

func TestWhatTheSetupMadeIsNotTheSessionsWork(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, `setup = 'echo locked >>README.md; echo made | tee generated >edited; mkdir deps; for n in $(seq 101); do : >deps/$n; done'`)
	untouched := a.Create(harness.Script("true"))
	untouched.Await("its end", func(now api.Session) bool { return now.EndReason != "" })
	assert.Empty(t, pathsInDiff(t, a, untouched))
	a.MustRun("rm", untouched.ID)

	s := harness.StartSession(a, harness.Script("echo work >work; echo ready; read -r line"))
	s.AwaitOutput("ready")
	a.Await("the setup's files to leave the diff", func() bool { return strings.Join(pathsInDiff(t, a, s), " ") == "work" })
	a.WriteFile(s.Path("edited"), "by the agent")
	assert.Equal(t, []string{"edited", "work"}, pathsInDiff(t, a, s))
	assert.Equal(t, "work", a.Git(s.Path(""), "ls-files", "--others", "--exclude-standard"), "what `git add -A` would add")

	s.Stop()
	harness.QueueLanding(t, a, s, api.NewLanding{})
	harness.RequireLanded(t, a, s)
	assert.Equal(t, "edited\nwork", a.Git(a.Repo, "diff", "--name-only", "HEAD~", "HEAD"))
}

func TestAForkNamesWhatItLeftOut(t *testing.T) {
	a := harness.Start(t)
	a.WriteFile(a.Path("repo/.gitignore"), "local.conf\n")
	a.Commit(a.Repo, "Ignore")
	s := a.Shell()
	a.Git(s.Path(""), "init", "--quiet", "nested-app")
	a.WriteFile(s.Path("local.conf"), "")

	fork := a.Run("fork", s.ID)

	require.Zero(t, fork.Code, fork.Stderr)
	assert.Contains(t, fork.Stderr, "nested-app")
	assert.Contains(t, fork.Stderr, "local.conf")
	assert.Equal(t, []string{"nested-app"}, a.Session(strings.TrimSpace(fork.Stdout)).Get().Fork.LeftOut)
}

func TestAForcedRemovalSaysWhereANestedRepositoryIs(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	a.Git(s.Path(""), "init", "--quiet", "app")
	a.WriteFile(s.Path("app/main.go"), "only copy")
	s.Stop()

	output := a.MustRun("rm", "--force", s.ID)

	kept := filepath.Join("trash", s.ID, "kept")
	assert.Contains(t, output, kept+" until you delete it: files/app")
	assert.NotContains(t, output, "14 days")
	assert.Equal(t, "only copy", a.ReadFile(filepath.Join(a.Data, kept, "files/app/main.go")))
}

func TestACheckoutThatAKilledLandingLeftHalfUpdatedIsPutBack(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script("echo changed >README.md; echo last >zz"))
	// This filter stands in for a disk that fills up just as the core is killed.
	a.WriteFile(a.Path("repo/.git/info/attributes"), "zz filter=fatal\n")
	a.Git(a.Repo, "config", "filter.fatal.clean", "cat")
	a.Git(a.Repo, "config", "filter.fatal.required", "true")
	a.Git(a.Repo, "config", "filter.fatal.smudge", fmt.Sprintf("if mkdir %q; then kill -9 %d; fi; false", a.Path("killed"), a.Core().PID()))
	before := a.ReadFile(a.Path("repo/README.md"))

	_, _ = a.Client.Land(a.Context(), s.ID, api.NewLanding{}) // The core may die before it answers.
	a.Await("the kill", a.Core().Exited)
	require.Equal(t, "changed\n", a.ReadFile(a.Path("repo/README.md")))
	a.Restart()

	assert.Equal(t, api.LandDirtyBase, harness.AwaitLandingEnd(a, s).Reason)
	assert.Equal(t, before, a.ReadFile(a.Path("repo/README.md")))
	assert.Empty(t, a.Git(a.Repo, "status", "--short"))
}
