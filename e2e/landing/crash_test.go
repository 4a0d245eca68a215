package landing

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestAKillAtAnyStepLandsExactlyOnce(t *testing.T) {
	a := harness.Install(t)
	a.Env = append(a.Env, "PATH="+filepath.Dir(harness.WriteScript(t, a, "bin/git", harness.CrashingGit))+":"+os.Getenv("PATH"))
	a.Restart()
	s := harness.RunSession(t, a, harness.Script("true"))
	harness.ConfigureRepo(a, `check = 'cat README.md >> "$HOME/checks"'`)
	a.WriteFile(a.Path("repo/mine"), "mine\n")
	subjects := []string{"Start"}
	checks := ""

	for _, step := range []string{
		"after update-ref refs/andon/taken",
		"after worktree add",
		"before update-ref -m landed",
		"before andon-follow",
		"during andon-follow",
		"after andon-follow",
		"after update-ref -d",
	} {
		a.WriteFile(s.Path("README.md"), step+"\n")
		a.WriteFile(a.Path("fuse"), step+"\n")
		_, _ = a.Client.Land(a.Context(), s.ID, api.NewLanding{Message: step}) // The core may die before it answers.
		a.Await("the kill "+step, a.Core().Exited)

		a.Await("git to finish "+step, func() bool { return a.Git(a.Repo, "--no-optional-locks", "status", "--short") == "?? mine" })
		a.Restart()
		if step == "during andon-follow" {
			a.WriteFile(a.Path("gate"), "")
		}

		landing := harness.RequireLanded(t, a, s)
		subjects = append(subjects, step)
		checks = checks + step + "\n"
		require.Equal(t, subjects, subjectsOnMain(a))
		assert.Equal(t, landing.Commit, a.Git(a.Repo, "rev-parse", "main"), step)
		assert.Equal(t, step+"\n", a.ReadFile(a.Path("repo/README.md")))
		assert.Equal(t, "?? mine", a.Git(a.Repo, "status", "--short"), step)
		assert.Equal(t, checks, a.ReadFile(a.Path("home/checks")))
		harness.AssertNoLandingLeftovers(t, a)
	}

	a.WriteFile(s.Path("README.md"), "git is killed\n")
	a.WriteFile(a.Path("fuse"), "alone andon-follow\n")
	harness.QueueLanding(t, a, s, api.NewLanding{})
	assert.Equal(t, harness.RequireLanded(t, a, s).Commit, a.Git(a.Repo, "rev-parse", "main"))
	assert.NoFileExists(t, a.Path("fuse"))

	a.WriteFile(s.Path("README.md"), "failing\n")
	harness.ConfigureRepo(a, "check = 'echo it failed; false'")
	a.WriteFile(a.Path("fuse"), "after update-ref -d\n")
	harness.QueueLanding(t, a, s, api.NewLanding{})
	a.Await("the kill as a failure is cleared up", a.Core().Exited)
	a.Restart()
	assert.Equal(t, api.LandCheck, harness.AwaitLandingEnd(a, s).Reason)
}

func TestACheckOutlivesTheCoreAndTheQueueGoesOn(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, harness.GatedCheck)
	first := harness.RunSession(t, a, harness.Script("echo > a"))
	second := harness.RunSession(t, a, harness.Script("echo > b"))
	for i, s := range []*harness.Session{first, second} {
		harness.QueueLanding(t, a, s, api.NewLanding{Message: fmt.Sprint("Landing ", i+1)})
	}
	harness.AwaitLine(a, a.Path("checks"))

	a.Restart()
	a.Kill()
	a.WriteFile(a.Path("gate"), "")
	a.Restart()

	harness.RequireLanded(t, a, second)
	assert.Equal(t, []string{"Start", "Landing 1", "Landing 2"}, subjectsOnMain(a))
	assert.Equal(t, "README.md a\nREADME.md a b\n", a.ReadFile(a.Path("checks")))
	harness.AssertNoLandingLeftovers(t, a)
}

func TestACheckLostWithItsMachineRunsAgain(t *testing.T) {
	a := harness.Start(t)
	harness.ConfigureRepo(a, harness.GatedCheck)
	s := harness.RunSession(t, a, harness.Script("echo > a"))
	harness.QueueLanding(t, a, s, api.NewLanding{})
	harness.AwaitLine(a, a.Path("checks"))
	socket := filepath.Join(a.Data, "run", s.Get().Landing.ID+".tmux")

	a.Kill()
	require.NoError(t, a.Program("tmux", "-S", socket, "kill-server").Run())
	a.Restart()
	a.Await("the check to run again", func() bool { return a.ReadFile(a.Path("checks")) == "README.md a\nREADME.md a\n" })
	a.WriteFile(a.Path("gate"), "")

	harness.RequireLanded(t, a, s)
	harness.AssertNoLandingLeftovers(t, a)
}
