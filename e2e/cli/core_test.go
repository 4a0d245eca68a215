package cli

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

type printedAddress struct{ URL, Link string }

func TestAndonStartsACoreAndOpensTheWorkspaceOnThisRepo(t *testing.T) {
	a := harness.Install(t)
	opened := a.Path("opened")
	a.Env = append(a.Env, "BROWSER=missing-browser:"+harness.WriteScript(t, a, "my browser", `echo "$1" > `+opened+`.new; mv `+opened+`.new `+opened))
	a.WriteFile(filepath.Join(a.Repo, "sub/file"), "")
	cmd := a.Command("--json")
	cmd.Dir = filepath.Join(a.Repo, "sub")

	printed := harness.Decode[printedAddress](t, a.Spawn(cmd).Wait().Stdout)

	a.Connect()
	a.Await("the browser", func() bool {
		_, err := os.Stat(opened)
		return err == nil
	})
	for _, link := range []string{strings.TrimSpace(a.ReadFile(opened)), printed.Link} {
		page, code, _ := strings.Cut(link, "#code=")
		assert.Equal(t, a.URL+"/sessions?repo="+url.QueryEscape(a.Repo), page)
		_, err := a.Client.SignIn(a.Context(), code)
		assert.NoError(t, err)
	}
	pid := a.CoreFile().PID
	session, err := unix.Getsid(pid)
	require.NoError(t, err)
	assert.Equal(t, pid, session, "the core must outlive the terminal")
	log, err := os.Stat(filepath.Join(a.Data, "core.log"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), log.Mode())
}

func TestAndonOutsideARepoStillPrintsALink(t *testing.T) {
	a := harness.Start(t)
	cmd := a.Command("--no-open")
	cmd.Dir = a.Home

	result := a.Spawn(cmd).Wait()

	assert.Zero(t, result.Code)
	assert.Contains(t, result.Stdout, a.URL+"/sessions#code=")
	assert.Contains(t, result.Stderr, "not in a git repository")
}

func TestCommandsThatRaceToStartTheCoreShareOne(t *testing.T) {
	a := harness.Install(t)
	var racers []*harness.Process
	for range 4 {
		racers = append(racers, a.Spawn(a.Command("--no-open", "--json")))
	}

	for _, racer := range racers {
		result := racer.Wait()
		require.Zero(t, result.Code, result.Stderr)
		assert.Equal(t, a.CoreFile().URL, harness.Decode[printedAddress](t, result.Stdout).URL)
	}
}

func TestACoreThatCannotStartSaysWhy(t *testing.T) {
	a := harness.Install(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()

	result := a.Run("--listen", taken.Addr().String())
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, taken.Addr().String())
	assert.Contains(t, result.Stderr, "--listen")

	a.WriteFile(a.Config, "\nalowed_hosts = []")
	result = a.Run("new")
	assert.Equal(t, 1, result.Code)
	assert.Equal(t, "andon: can't start the core: "+a.Config+`:2: unknown key "alowed_hosts"`, strings.Split(result.Stderr, "\n")[0])
	assert.Contains(t, result.Stderr, "\n       did you mean \"allowed_hosts\"?")
}

func TestShutdownWaitsForTheCoreAndSessionsGoOn(t *testing.T) {
	a := harness.Install(t)
	s := a.Session(a.MustRun("new"))
	pid := s.Tmux().Format("#{pane_pid}")

	assert.JSONEq(t, `{"was_running": true}`, a.MustRun("shutdown", "--json"))
	assert.JSONEq(t, `{"was_running": false}`, a.MustRun("shutdown", "--json"))
	result := a.Run("ls")
	assert.Equal(t, 1, result.Code)
	assert.Regexp(t, "^andon: the core is not running.*\n       start it with `andon`", result.Stderr)

	a.Restart()
	s.AwaitRunning()
	assert.Equal(t, pid, s.Tmux().Format("#{pane_pid}"))
}

func TestServePrintsItsLinkAndEndsCleanlyOnSIGTERM(t *testing.T) {
	a := harness.Start(t)
	a.Core().AwaitOutput("#code=")

	a.Core().Signal(syscall.SIGTERM)

	assert.Zero(t, a.Core().Wait().Code)
}

func TestInsideASessionCommandsDoNotUseTheOperatorsToken(t *testing.T) {
	a := harness.Start(t)
	a.Env = append(a.Env, "ANDON_SESSION=some-session")

	for _, command := range []string{"ls", "new", "shutdown", "--no-open"} {
		result := a.Run(command)
		assert.Equal(t, 1, result.Code, command)
		assert.Contains(t, result.Stderr, "inside a session", command)
	}
}

func TestCommandsReachACoreNamedByVariablesAndNeverThroughAProxy(t *testing.T) {
	a := harness.Start(t)
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the proxy was used") }))
	defer proxy.Close()
	a.Env = append(a.Env, "ANDON_URL="+a.URL, "ANDON_TOKEN="+a.Token, "HTTP_PROXY="+proxy.URL)

	assert.Equal(t, "[]", a.MustRun("ls", "--json", "--data", a.Path("elsewhere")))
	a.MustRun("shutdown")
	assert.Zero(t, a.Core().Wait().Code)
	assert.Contains(t, a.Run("new").Stderr, "check ANDON_URL")
}

func TestAMistakeInTheCommandLineExitsWithTwo(t *testing.T) {
	a := harness.Install(t)

	for line, want := range map[string]string{
		"stopp":                       " stop\n",
		"ls --nope":                   "unknown flag",
		"show":                        "name a session",
		"send x --keys --paste y":     "keys",
		"new --agent pi -- true":      "not both",
		"new --env NOT_EXPORTED":      "does not export it",
		"rm --merged x":               "takes no ids",
		"logs x --recording mp4":      "raw or asciicast",
		"wait x --timeout soon":       "--timeout",
		"token craete":                "it has list, create, revoke",
		"show x y":                    `"y" is an argument too many`,
		"race pick r":                 "name the entrant",
		"exec x ls -l":                "put -- before",
		"completion csh":              "csh",
		"serve --no-ui --ui anywhere": "no-ui",
	} {
		result := a.Run(strings.Fields(line)...)
		assert.Equal(t, 2, result.Code, line)
		assert.Contains(t, result.Stderr, want, line)
		assert.Contains(t, result.Stderr, "--help", line)
		assert.Empty(t, result.Stdout, line)
	}
	assert.NoDirExists(t, a.Data)
}

func TestDoctorFailsOnlyForWhatWouldStopASession(t *testing.T) {
	a := harness.Start(t, harness.WithConfig("repos = [{ path = 'https://example.invalid/shop.git' }]"))
	a.Env = append(a.Env, "DOCKER_HOST=unix://"+a.Path("no-engine"))
	assert.Regexp(t, `(?s)ok +git +git version .*ok +tmux +tmux .*ok +config .*ok +core +version .*ok +agents .*shell`, a.MustRun("doctor"))

	a.Interrupt()
	assert.Regexp(t, `note +core +not running`, a.MustRun("doctor"))

	a.WriteFile(a.Config, "[agents.mine]\ncommand = ['missing-agent']")
	a.Env = append(a.Env, "PATH="+filepath.Dir(harness.WriteScript(t, a, "bin/tmux", "echo tmux 3.1c")))
	result := a.Run("doctor", "--data", a.Config)
	assert.Equal(t, 1, result.Code)
	for _, want := range []string{`fail +git .*not found`, `fail +tmux .*too old`, `fail +data .*not a folder`, `fail +agents .*missing-agent`} {
		assert.Regexp(t, want, result.Stdout)
	}
}

func TestCompletionOffersSessionIDs(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{Title: "fix it"})

	assert.Contains(t, a.MustRun("completion", "bash"), "__start_andon")
	assert.Contains(t, a.MustRun("__complete", "attach", ""), s.ID+"\tfix it (queued)\n")
	assert.NotContains(t, a.MustRun("__complete", "stop", s.ID, ""), s.ID)
}

func TestVersionIsTheOneThatTheCoreReports(t *testing.T) {
	a := harness.Start(t)
	info, err := a.Client.Info(a.Context())
	require.NoError(t, err)

	assert.NotEmpty(t, info.Version)
	assert.Contains(t, a.MustRun("version"), "andon "+info.Version+" ")
}
