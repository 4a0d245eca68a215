package worktrees

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/mcpclient"
)

// underDirenv does what direnv's hook does before each prompt.
const underDirenv = `eval "$(direnv export bash)"; `

// startUnderDirenv makes the projects alpha and beta, and starts the core from a shell in alpha.
func startUnderDirenv(t *testing.T) (a *harness.Andon, alpha, beta string) {
	t.Helper()
	a = harness.Install(t, harness.WithEnv("EDITOR=ed"))
	for _, name := range []string{"alpha", "beta"} {
		harness.RunInShell(t, a, a.Path(""), fmt.Sprintf(`git clone -q repo %[1]s; cd %[1]s
			echo 'export DATABASE_URL=database-of-%[1]s ONLY_%[1]s=1 EDITOR=%[1]s VIRTUAL_ENV=$PWD/.venv; PATH_add .venv/bin' > .envrc
			direnv allow`, name))
	}
	harness.RunInShell(t, a, a.Path("alpha"), underDirenv+`"$ANDON" --no-open`)
	a.Connect()
	return a, a.Path("alpha"), a.Path("beta")
}

func TestASessionGetsItsCallersVariablesAndKeepsThemOutOfTheStore(t *testing.T) {
	a, _, beta := startUnderDirenv(t)
	a.WriteFile(a.Config, fmt.Sprintf("[[repos]]\npath = %q\ncheck = 'test $DATABASE_URL = database-of-beta'", beta))

	s := newAsUser(t, a, beta, underDirenv+`BY_HAND=1 GIT_INDEX_FILE=wrong "$ANDON" new --env EDITOR=given -- sh -c '`+harness.SaveEnvironment+`'`)
	a.MustRun("shutdown")
	a.Restart()
	harness.Must(a.Client.Resume(a.Context(), s.ID))(t)
	s.AwaitStatus(api.Ended)
	fork := newAsUser(t, a, a.Repo, `"$ANDON" fork `+s.ID)

	for _, env := range []map[string]string{harness.EnvironmentOf(a, s), harness.EnvironmentOf(a, fork)} {
		assert.Subset(t, env, map[string]string{"DATABASE_URL": "database-of-beta", "VIRTUAL_ENV": beta + "/.venv", "BY_HAND": "1", "EDITOR": "given"})
		assert.NotContains(t, env, "GIT_INDEX_FILE")
		assert.NotContains(t, fmt.Sprint(env), "alpha")
	}
	// direnv's hook in the session's own shell must not unload the variables.
	assert.Equal(t, "database-of-beta", a.MustRun("exec", s.ID, "--", "bash", "-c", underDirenv+"echo $DATABASE_URL"))
	a.MustRun("land", s.ID)
	a.MustRun("backup", a.Path("backup.db"))
	assert.NotContains(t, a.ReadFile(a.Path("backup.db")), "database-of-beta")
	a.MustRun("rm", "--force", s.ID, fork.ID)
	assert.Empty(t, filesContaining(t, a.Data, "database-of-beta"))
}

func TestNoSessionGetsAnotherProjectsVariables(t *testing.T) {
	a, alpha, beta := startUnderDirenv(t)
	fromBrowser := func(repo string) map[string]string {
		request := harness.Script(harness.SaveEnvironment)
		request.Repo = repo
		return harness.EnvironmentOf(a, harness.RunSession(t, a, request))
	}
	fromAlpha := newAsUser(t, a, alpha, underDirenv+`"$ANDON" new --repo ../beta -- sh -c '`+harness.SaveEnvironment+`'`)

	for _, env := range []map[string]string{fromBrowser(beta), harness.EnvironmentOf(a, fromAlpha)} {
		assert.NotContains(t, fmt.Sprint(env), "alpha")
		assert.Equal(t, "ed", env["EDITOR"])
	}
	assert.Equal(t, "database-of-alpha", fromBrowser(alpha)["DATABASE_URL"])
}

func TestACallersVariablesNeverReachAnotherWorker(t *testing.T) {
	a := harness.StartWithoutWorker(t)
	a.StartWorker("box")

	s := newAsUser(t, a, a.Repo, `BY_HAND=callers-value "$ANDON" new -- sh -c '`+harness.SaveEnvironment+`'`)

	assert.NotContains(t, harness.EnvironmentOf(a, s), "BY_HAND")
	a.Await("the core to drop them", func() bool { return len(filesContaining(t, a.Data, "callers-value")) == 0 })
}

func TestAnActiveVirtualenvRunsTheSessionsCodeAndReachesNoOtherProject(t *testing.T) {
	a := harness.Install(t)
	addPythonProject(t, a)
	const imports = `python -c "import shop; assert shop.OK"`
	harness.ConfigureRepo(a, fmt.Sprintf("check = %q", imports))
	harness.RunInShell(t, a, a.Repo, `. .venv/bin/activate; "$ANDON" --no-open`)
	a.Connect()

	s := newAsUser(t, a, a.Repo, `. .venv/bin/activate; "$ANDON" new -- sh -c 'echo OK = False > src/shop.py; ! `+imports+`'`)
	assert.Contains(t, harness.FailToLand(t, a, s, api.NewLanding{}, api.LandCheck).Output, "AssertionError")

	a.Git(a.Repo, "clone", ".", a.Path("other"))
	request := harness.Script(harness.SaveEnvironment)
	request.Repo = a.Path("other")
	assert.NotContains(t, fmt.Sprint(harness.EnvironmentOf(a, harness.RunSession(t, a, request))), ".venv")
}

func TestAPromptGoesToTheDefaultAgentAndNeverToAShellUnasked(t *testing.T) {
	a := harness.Start(t)
	prompt := "touch " + a.Path("ran")

	for _, args := range [][]string{{"new", prompt}, {"new", "--agent", "", prompt}} {
		result := a.Run(args...)
		assert.Equal(t, 2, result.Code)
		assert.Contains(t, result.Stderr, "default_agent")
	}
	assert.Contains(t, mcpclient.Connect(t, a).Refusal("start_session", `{"agent": "", "prompt": "`+prompt+`"}`), "name the agent")
	assert.Empty(t, a.MustRun("ls", "-q"))

	a.WriteFile(a.Config, "default_agent = 'Mine'\n[agents.mine]\ncommand = ['cat']")
	assert.Equal(t, "mine", a.Session(a.MustRun("new", prompt)).Get().Agent)
	assert.Equal(t, "shell", a.Session(a.MustRun("new")).Get().Agent)
	assert.NoFileExists(t, a.Path("ran"))

	a.MustRun("new", "--agent", "shell", prompt)
	a.Await("the shell that was asked for to run it", func() bool {
		_, err := os.Stat(a.Path("ran"))
		return err == nil
	})
}

func TestTheListOfSessionsFitsOneHundredColumnsAndKeepsTheTitle(t *testing.T) {
	a := harness.Start(t)
	const title = "Fix the flaky test of the checkout page"
	request := harness.Script("seq 100 > new")
	request.Title = title
	harness.RunSession(t, a, request)
	request.Repo = a.Path("a-repository-that-has-a-long-name")
	a.Create(request).AwaitStatus(api.Ended)
	terminal := a.Terminal(api.Size{Cols: 100, Rows: 20})

	terminal.Run("send-keys", `"$ANDON" ls; echo done$?`, "Enter")

	screen := terminal.AwaitScreen("done0")
	assert.Equal(t, 2, strings.Count(screen, title), screen)
	for line := range strings.Lines(screen) {
		assert.LessOrEqual(t, ansi.StringWidth(strings.TrimSpace(line)), 100, screen)
	}
}
