//go:build heavy

package sandboxes

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
	"github.com/andon/andon/e2e/harness/rig"
)

// A virtual machine is slow to boot, so this test takes all of its steps in one session.
func TestASandboxedSessionOutlivesItsWorkerAndItsWorkLands(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, a *sandboxed) {
		t.Helper()
		a.WriteFile(a.Path("repo/.gitignore"), "*.log\n.env*\n")
		a.Commit(a.Repo, "Ignore")
		a.WriteFile(a.Path("repo/.env"), "copied\n")
		a.WriteFile(a.Path("repo/.env.private"), "private\n")
		a.WriteFile(a.Config, a.config(`env = {NAMED = "named"}`, `pass_env = ["PASSED"]`)+fmt.Sprintf(`[[repos]]
			path = %q
			copy = [".env"]
			setup = "echo built > setup.log"
			check = '''wget -qO- "%s/$(cat setup.log .env README.md theirs.txt | xargs | tr ' ' /)/$(git log -1 --format=%%s)"'''`, a.Repo, a.server))
		a.Env = append(a.Env, "PASSED=passed", "PRIVATE=private")
		a.Restart()
		s := a.start(api.NewSession{Title: "Work", Env: map[string]string{"OWN": "own"}})
		s.AwaitRunning()

		runInShell(s, "survivor=same; echo edited > README.md && git commit -qam Inside")
		assert.Len(t, a.sandboxes(s.ID), 1)
		a.requireConfined(s)

		s.Type("echo $(andon ask Colour) > answer.txt\r")
		question := harness.AwaitWaiting(s, 1)[0]
		a.Kill()
		a.Restart()
		harness.Must(a.Client.Respond(a.Context(), question.ID, harness.ReplyWith("green")))(t)
		runInShell(s, "echo $survivor > shell.txt")
		assert.Equal(t, []string{"modified README.md", "added answer.txt", "added shell.txt"}, a.changes(s))
		assert.Equal(t, "green\nsame\n", a.ReadFile(s.Path("answer.txt"))+a.ReadFile(s.Path("shell.txt")))
		assert.Equal(t, 1, harness.Must(a.Client.Status(a.Context(), s.ID))(t).Worktree.Ahead)
		assert.EqualValues(t, os.Getuid(), harness.Must(os.Stat(s.Path("shell.txt")))(t).Sys().(*syscall.Stat_t).Uid)

		assert.Equal(t, "built\n", string(harness.Must(a.Client.ReadFile(a.Context(), s.ID, "setup.log"))(t)))
		require.NoError(t, a.Client.WriteFile(a.Context(), s.ID, "put/in.txt", []byte("put\n")))
		assert.Equal(t, "put", a.runInside(s, "cat put/in.txt"))
		if a.runtime != "microvm" { // A virtual machine has no process for the connection. Package microvm tests its reconnection.
			a.requireReconnect(s)
		}

		a.WriteFile(a.Path("repo/theirs.txt"), "theirs\n")
		a.Commit(a.Repo, "Theirs")
		harness.QueueLanding(t, a.Andon, s, api.NewLanding{})
		a.awaitBoot(s, func(now api.Session) bool { return !now.Landing.UnderWay() })
		landed := harness.RequireLanded(t, a.Andon, s).Commit
		assert.Equal(t, []string{"/built/copied/edited/theirs/Inside"}, a.serverRequests(), "the check ran inside, on the merge")
		assert.Equal(t, "edited\ngreen\n", a.ReadFile(a.Path("repo/README.md"))+a.ReadFile(a.Path("repo/answer.txt")))
		assert.Empty(t, a.changes(s))
		assert.Equal(t, landed, a.runInside(s, "git rev-parse main"))

		runInShell(s, "echo last > last.txt")
		s.Stop()
		assert.Equal(t, "last\n", a.ReadFile(s.Path("last.txt")))
		a.awaitNoSandbox(s)
		harness.AssertNoLandingLeftovers(t, a.Andon)
	})
}

func (a *sandboxed) requireConfined(s *harness.Session) {
	a.t.Helper()
	runInShell(s, "env > env.log")
	for _, environment := range []string{a.runInside(s, "cat env.log"), a.runInside(s, "env")} {
		assert.Subset(a.t, strings.Fields(environment), []string{"NAMED=named", "PASSED=passed", "OWN=own", "ANDON_SESSION=" + s.ID})
		for _, private := range []string{"PRIVATE", "ANDON_TOKEN", a.Token, a.Home} {
			assert.NotContains(a.t, environment, private)
		}
	}
	assert.Empty(a.t, a.runInside(s, "ls -d "+a.Repo+" .env.private /var/run/docker.sock /var/run/secrets 2>/dev/null || :"))
	assert.Equal(a.t, "Test Inside\nTest Ignore\nTest Start", a.runInside(s, "git log --format='%an %s'"))

	const checkout = "refs/heads/main"
	before := a.Git(a.Repo, "rev-parse", checkout) + a.ReadFile(a.Path("repo/.git/config"))
	a.runInside(s, "git config core.pager false; git branch -f other; git update-ref "+checkout+" HEAD")
	a.changes(s)
	assert.Equal(a.t, before, a.Git(a.Repo, "rev-parse", checkout)+a.ReadFile(a.Path("repo/.git/config")))
	assert.Empty(a.t, a.Git(a.Repo, "branch", "--list", "other"))
	a.runInside(s, "git branch -f main HEAD~; git branch -D other")
}

// requireReconnect kills the process that holds the sandbox's connection, and checks that Andon reconnects and loses no output.
func (a *sandboxed) requireReconnect(s *harness.Session) {
	a.t.Helper()
	viewer := s.Watch()
	s.Type(`kill $(grep -l 'guest-[d]ial' /proc/[0-9]*/cmdline | cut -d/ -f3); echo during-the-$((1))-drop` + "\r")
	last, _ := viewer.AwaitEnd()
	assert.IsType(a.t, api.Disconnect{}, last)

	a.Await("the sandbox to reconnect", func() bool {
		return a.Client.Input(a.Context(), s.ID, api.Input{Mode: api.InputLiteral, Keys: "echo $survivor-shell\r"}) == nil
	})
	assert.Equal(a.t, 1, strings.Count(s.AwaitOutput("same-shell"), "during-the-1-drop"))
	s.Watch().AwaitText("same-shell")
}

func TestAnOfflineSandboxHasNoNetworkButCanAskQuestionsAndSyncItsWork(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, a *sandboxed) {
		t.Helper()
		a.WriteFile(a.Config, a.config())
		a.Restart()
		request := harness.Script(`timeout 20 wget -qO- "$1/reached"; echo $? $(andon ask Colour) > result; exit 3`, a.server)
		request.Offline = true
		s := a.start(request)

		if a.runtime == "kubernetes" { // The rig's network enforces no policy.
			assert.Contains(t, s.AwaitStatus(api.Ended).Error, "enforces a NetworkPolicy")
		} else {
			harness.Must(a.Client.Respond(a.Context(), harness.AwaitWaiting(s, 1)[0].ID, harness.ReplyWith("green")))(t)
			assert.Equal(t, new(3), s.AwaitStatus(api.Ended).ExitCode)
			assert.Equal(t, "1 green\n", a.ReadFile(s.Path("result")))
		}
		assert.Empty(t, a.serverRequests())
		a.awaitNoSandbox(s)
	})
}

func TestTheWorkOfAKilledContainerIsSavedAndANewOneGoesOnFromIt(t *testing.T) {
	a := installSandboxed(t, "docker")
	a.WriteFile(a.Config, a.config())
	a.Restart()
	s := a.start(api.NewSession{})
	s.AwaitRunning()
	runInShell(s, "echo stashed > README.md; git stash -q; echo staged > staged; git add staged; echo note > ~/note")

	rig.Docker(t).Run(t, "kill", a.sandboxes(s.ID)[0])
	s.AwaitStatus(api.Ended)
	a.awaitNoSandbox(s)
	assert.Equal(t, []string{"added staged"}, a.changes(s))
	assert.Equal(t, "A  staged", a.runInside(s, "git status --short; echo job > job"), "a job gets its own sandbox")

	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
	s.AwaitRunning()
	assert.Equal(t, "A  staged\n?? job\nstashed\nnote", a.runInside(s, "git status --short; git stash pop -q; cat README.md ~/note"))
	runInShell(s, "echo unseen > unseen")
	s.Stop()
	removal := harness.Must(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{Force: true}))(t)
	assert.Equal(t, "unseen", a.Git(a.Repo, "show", removal.TrashRef+":unseen"))
	a.awaitNoSandbox(s)
}

func TestASandboxThatHoldsWorkIsKeptWithAWarningUntilItIsRemovedByForce(t *testing.T) {
	a := installSandboxed(t, "docker")
	a.WriteFile(a.Config, a.config())
	a.Restart()
	s := a.start(api.NewSession{})
	s.AwaitRunning()
	runInShell(s, "(umask 777; echo work > unreadable)")
	s.Stop()

	sandboxes := a.sandboxes(s.ID)
	require.Len(t, sandboxes, 1)
	assert.Regexp(t, sandboxes[0]+" has been kept.*unreadable", fmt.Sprint(harness.Payloads[api.AgentWarned](s)))
	_, err := a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{})
	assert.True(t, api.HasCode(err, api.CodeUnsavedWork), err)

	harness.Must(a.Client.Remove(a.Context(), s.ID, api.RemoveOptions{Force: true}))(t)
	a.awaitNoSandbox(s)
}

func TestRealPiWorksInDockerThroughAKilledWorker(t *testing.T) {
	a := installSandboxed(t, "docker", harness.WithAgents("pi"))
	mounts, command := rig.Docker(t).Pi(t)
	require.NoError(t, model.SetUpPi(a.Path("pi-home"), a.expose(a.Model.URL)))
	a.WriteFile(a.Config, rig.Docker(t).Config(rig.Git, mounts)+fmt.Sprintf(`[agents.pi]
		command = [%q]
		[[repos]]
		path = %q
		setup = '''mkdir -p ~/.pi/agent; cd ~/.pi/agent; echo '%s' > models.json; echo '%s' > settings.json'''`,
		command[0], a.Repo, a.ReadFile(a.Path("pi-home/.pi/agent/models.json")), a.ReadFile(a.Path("pi-home/.pi/agent/settings.json"))))
	a.Restart()
	c := chat.NewPi(t, a.Andon, a.start(api.NewSession{Agent: "pi"}))
	c.AwaitStatus(api.Idle)

	c.Send("remember the word quince", chat.PiEdit("README.md", "hello", "goodbye"), chat.PiBash("pwd > where.txt"), model.Say("done"))
	approval := c.AwaitOpen(api.Approval)
	a.Kill()
	a.Restart()
	assert.Equal(t, []string{"modified README.md"}, a.changes(c.Session))
	c.Respond(approval, api.Approve, "", "")
	c.AwaitTurn(api.OutcomeCompleted)
	assert.Contains(t, harness.Payloads[api.ToolFinished](c.Session)[0].Edits[0].Patch, "-hello\n+goodbye\n")
	assert.Equal(t, "/andon/work\n", harness.AwaitLine(a.Andon, c.Path("where.txt")), "a turn's work is synced without a request")

	harness.QueueLanding(t, a.Andon, c.Session, api.NewLanding{})
	harness.RequireLanded(t, a.Andon, c.Session)
	assert.Equal(t, "goodbye\n", a.ReadFile(a.Path("repo/README.md")))

	c.Stop()
	a.awaitNoSandbox(c.Session)
	harness.Must(a.Client.Resume(a.Context(), c.ID))(t)
	c.AwaitStatus(api.Idle)
	c.RunTurn("which word?", model.Say("that one"))
	assert.Contains(t, fmt.Sprint(a.Model.LastRequest()), "quince", "Pi has its history in the new container")
	c.Stop()
	a.awaitNoSandbox(c.Session)
}
