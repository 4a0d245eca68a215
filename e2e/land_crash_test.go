package e2e_test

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

// fatalGit wraps the real git. At the command named in the file "fuse" it kills
// the core, once: before that command, after it, or while it is held until "gate" exists.
// Given "alone", it runs the command and then kills only itself.
const fatalGit = `PATH=${PATH#*:}; top=$HOME/..
{ read -r when at < "$top/fuse"; } 2>/dev/null || exec git "$@"
case " $* " in *" $at"*) rm "$top/fuse" ;; *) exec git "$@" ;; esac
[ "$when" != alone ] || { git "$@"; kill -9 $$; }
[ "$when" != after ] || git "$@"
kill -9 $PPID
[ "$when" = during ] || exit 1
until [ -e "$top/gate" ]; do sleep 0.02; done
exec git "$@"`

func TestAKillAtAnyStepLandsExactlyOnce(t *testing.T) {
	a := harness.Install(t)
	a.Env = append(a.Env, "PATH="+filepath.Dir(writeScript(t, a, "bin/git", fatalGit))+":"+os.Getenv("PATH"))
	a.Restart()
	s := finished(t, a, scripted("true"))
	configureRepo(a, `check = 'cat README.md >> "$HOME/checks"'`)
	a.WriteFile(a.Path("repo/mine"), "mine\n")
	subjects, checks := []string{"Start"}, ""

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

		landing := requireLanded(t, a, s)
		subjects, checks = append(subjects, step), checks+step+"\n"
		require.Equal(t, subjects, subjectsOnMain(a))
		assert.Equal(t, landing.Commit, a.Git(a.Repo, "rev-parse", "main"), step)
		assert.Equal(t, step+"\n", a.ReadFile(a.Path("repo/README.md")))
		assert.Equal(t, "?? mine", a.Git(a.Repo, "status", "--short"), step)
		assert.Equal(t, checks, a.ReadFile(a.Path("home/checks")))
		assertNoLandingLeftovers(t, a)
	}

	a.WriteFile(s.Path("README.md"), "git is killed\n")
	a.WriteFile(a.Path("fuse"), "alone andon-follow\n")
	queueLanding(t, a, s, api.NewLanding{})
	assert.Equal(t, requireLanded(t, a, s).Commit, a.Git(a.Repo, "rev-parse", "main"))
	assert.NoFileExists(t, a.Path("fuse"))

	a.WriteFile(s.Path("README.md"), "failing\n")
	configureRepo(a, "check = 'echo it failed; false'")
	a.WriteFile(a.Path("fuse"), "after update-ref -d\n")
	queueLanding(t, a, s, api.NewLanding{})
	a.Await("the kill as a failure is cleared up", a.Core().Exited)
	a.Restart()
	assert.Equal(t, api.LandCheck, awaitLandingEnd(a, s).Reason)
}

func TestACheckOutlivesTheCoreAndTheQueueGoesOn(t *testing.T) {
	a := harness.Start(t)
	configureRepo(a, gatedCheck)
	first, second := finished(t, a, scripted("echo > a")), finished(t, a, scripted("echo > b"))
	for i, s := range []*harness.Session{first, second} {
		queueLanding(t, a, s, api.NewLanding{Message: fmt.Sprint("Landing ", i+1)})
	}
	awaitLine(a, a.Path("checks"))

	a.Restart()
	a.Kill()
	a.WriteFile(a.Path("gate"), "")
	a.Restart()

	requireLanded(t, a, second)
	assert.Equal(t, []string{"Start", "Landing 1", "Landing 2"}, subjectsOnMain(a))
	assert.Equal(t, "README.md a\nREADME.md a b\n", a.ReadFile(a.Path("checks")))
	assertNoLandingLeftovers(t, a)
}

func TestACheckLostWithItsMachineRunsAgain(t *testing.T) {
	a := harness.Start(t)
	configureRepo(a, gatedCheck)
	s := finished(t, a, scripted("echo > a"))
	queueLanding(t, a, s, api.NewLanding{})
	awaitLine(a, a.Path("checks"))
	socket := filepath.Join(a.Data, "run", s.Now().Landing.ID+".tmux")

	a.Kill()
	require.NoError(t, a.Program("tmux", "-S", socket, "kill-server").Run())
	a.Restart()
	a.Await("the check to run again", func() bool { return a.ReadFile(a.Path("checks")) == "README.md a\nREADME.md a\n" })
	a.WriteFile(a.Path("gate"), "")

	requireLanded(t, a, s)
	assertNoLandingLeftovers(t, a)
}
