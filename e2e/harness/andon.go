package harness

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/client"
)

// Timeout is how long a test waits for anything. Only a failing test waits that long.
const Timeout = time.Minute

// ShellPrompt is what a shell in a session prints when it is ready for a command.
const ShellPrompt = "e2e$ "

// Andon is one test's installation of Andon, and the user's view of it.
type Andon struct {
	Home   string
	Data   string
	Config string   // the config file
	Repo   string   // a repository with README.md committed on main; commands run in it
	Env    []string // for every process that is started from now on; the last value of a name wins
	Model  *Model   // set by WithAgents
	Beads  *Beads   // set by WithBeads

	// These are set once a core runs, and stay valid across Restart.
	URL    string
	Token  string
	Client *client.Client

	t         *testing.T
	root      string
	binary    string
	serveArgs []string
	core      *Process   // nil unless the harness started one
	cores     []*Process // every core so far, whose output is logged if the test fails
}

// Start makes an installation and starts its core. It calls t.Parallel, so the test must not call it afterwards.
func Start(t *testing.T, options ...Option) *Andon {
	t.Helper()
	a := Install(t, options...)
	a.Restart()
	return a
}

// StartWithoutWorker is Start for a core that has no worker in its own process.
func StartWithoutWorker(t *testing.T, options ...Option) *Andon {
	t.Helper()
	return Start(t, append(options, WithServeArgs("--no-worker"))...)
}

// parallel holds the tests that have called t.Parallel. A test may make several installations, but may call it only once.
var parallel sync.Map

// Install is Start without starting the core. Call Restart to start it.
func Install(t *testing.T, options ...Option) *Andon {
	t.Helper()
	if _, called := parallel.LoadOrStore(t, true); !called {
		t.Parallel()
	}
	a := &Andon{t: t, binary: andonBinary.path(t), root: shortTempDir(t)}
	t.Cleanup(func() { cleanUp(a) })
	a.Home = a.Path("home")
	a.Data = a.Path("data")
	a.Config = a.Path("config.toml")
	a.Repo = a.Path("repo")
	a.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + a.Home, "TMPDIR=" + a.Path("tmp"),
		"SHELL=/bin/bash", "TERM=xterm-256color", "LANG=C.UTF-8", "BROWSER=true", "GIT_CONFIG_NOSYSTEM=1",
		"ANDON_DATA=" + a.Data, "ANDON_CONFIG=" + a.Config, "ANDON_LISTEN=127.0.0.1:0",
	}
	if builtWithRaceDetector() {
		failOnDataRaces(a)
	}
	require.NoError(t, os.Mkdir(a.Path("tmp"), 0o700))
	a.WriteFile(a.Config, "")
	a.WriteFile(a.Path("home/.bashrc"), "PS1='"+ShellPrompt+"'\nunset HISTFILE PROMPT_COMMAND\n")
	a.WriteFile(a.Path("home/.bash_profile"), ". ~/.bashrc\n")
	a.WriteFile(a.Path("home/.gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n")
	a.WriteFile(a.Path("repo/README.md"), "hello\n")
	a.Git(a.Repo, "init", "--initial-branch=main")
	a.Commit(a.Repo, "Start")
	for _, option := range options {
		option(a)
	}
	return a
}

// shortTempDir is used instead of t.TempDir, whose paths are too long for a Unix socket.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "andon") //nolint:usetesting // See above.
	require.NoError(t, err)
	dir, err = filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	return dir
}

// Path returns the path of a file in the test's own folder, which also holds Home, Data, Config and Repo.
func (a *Andon) Path(name string) string { return filepath.Join(a.root, name) }

// WriteFile writes a file, and creates the folders above it.
func (a *Andon) WriteFile(path, text string) {
	a.t.Helper()
	require.NoError(a.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(a.t, os.WriteFile(path, []byte(text), 0o600))
}

func (a *Andon) ReadFile(path string) string {
	a.t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(a.t, err)
	return string(data)
}

// Context returns a context that ends after Timeout, or when the test ends.
func (a *Andon) Context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	a.t.Cleanup(cancel)
	return ctx
}

// Await polls until a condition holds, and fails the test if that takes longer than Timeout.
func (a *Andon) Await(what string, condition func() bool) {
	a.t.Helper()
	if !eventually(condition) {
		a.t.Fatalf("gave up waiting for %s", what)
	}
}

// eventually polls until a condition holds, and reports whether it did within Timeout.
// It runs the condition on the test's own goroutine, so that the condition may fail the test.
func eventually(condition func() bool) bool {
	deadline := time.Now().Add(Timeout)
	pause := 2 * time.Millisecond
	for !condition() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
		pause = min(2*pause, 50*time.Millisecond)
	}
	return true
}
