// Package harness tests Andon as a user meets it: the built binary, real git and real tmux.
//
// Each test gets a home, data folder, config and repository of its own, and
// an environment with nothing of the developer's in it but PATH.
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

// Patience is how long a test waits for anything. Only a failing test waits that long.
const Patience = time.Minute

// Prompt is what the shell of a session prints when it is ready.
const Prompt = "e2e$ "

// Andon is one user's installation.
type Andon struct {
	Home   string
	Data   string
	Config string   // the config file
	Repo   string   // a repository with README.md committed on main; commands run in it
	Env    []string // of every process that is started from now on; the last value of a name wins
	Model  *Model   // set by WithAgents

	// Set once a core runs. They stay valid across Restart.
	URL    string
	Token  string
	Client *client.Client

	t         *testing.T
	root      string
	binary    string
	serveArgs []string
	core      *Process   // nil unless the harness started one
	cores     []*Process // every one, for their output
}

// Option changes an installation before its core starts.
type Option func(*Andon)

// WithConfig writes the config file.
func WithConfig(toml string) Option {
	return func(a *Andon) { a.WriteFile(a.Config, toml) }
}

// WithEnv adds NAME=VALUE pairs to the environment.
func WithEnv(pairs ...string) Option {
	return func(a *Andon) { a.Env = append(a.Env, pairs...) }
}

// WithServeArgs adds flags to andon serve.
func WithServeArgs(args ...string) Option {
	return func(a *Andon) { a.serveArgs = append(a.serveArgs, args...) }
}

// WithStandIns uses the build that also has the stand-in runtimes, polled and readonly.
func WithStandIns() Option {
	return func(a *Andon) { a.binary = standInBinary.path(a.t) }
}

// Start makes an installation and starts its core. It calls t.Parallel, so the test must not.
func Start(t *testing.T, options ...Option) *Andon {
	t.Helper()
	a := Install(t, options...)
	a.Restart()
	return a
}

var parallel sync.Map // the tests that have called Parallel, which may make several installations

// Install is Start without the core.
func Install(t *testing.T, options ...Option) *Andon {
	t.Helper()
	if _, called := parallel.LoadOrStore(t, true); !called {
		t.Parallel()
	}
	a := &Andon{t: t, binary: andonBinary.path(t), root: shortTempDir(t)}
	t.Cleanup(a.cleanUp)
	a.Home, a.Data, a.Config, a.Repo = a.Path("home"), a.Path("data"), a.Path("config.toml"), a.Path("repo")
	a.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + a.Home, "TMPDIR=" + a.Path("tmp"),
		"SHELL=/bin/bash", "TERM=xterm-256color", "LANG=C.UTF-8", "BROWSER=true", "GIT_CONFIG_NOSYSTEM=1",
		"ANDON_DATA=" + a.Data, "ANDON_CONFIG=" + a.Config, "ANDON_LISTEN=127.0.0.1:0",
	}
	if detectsRaces() {
		a.watchForRaces()
	}
	require.NoError(t, os.Mkdir(a.Path("tmp"), 0o700))
	a.WriteFile(a.Config, "")
	a.WriteFile(a.Path("home/.bashrc"), "PS1='"+Prompt+"'\nunset HISTFILE PROMPT_COMMAND\n")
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

// shortTempDir stands in for t.TempDir, whose paths are too long to hold a socket.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "andon") //nolint:usetesting // see above
	require.NoError(t, err)
	dir, err = filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	return dir
}

// Path names a file in the test's own folder.
func (a *Andon) Path(name string) string { return filepath.Join(a.root, name) }

// WriteFile writes a file, and makes its folders.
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

// Context ends when Patience runs out, or the test does.
func (a *Andon) Context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	a.t.Cleanup(cancel)
	return ctx
}

// Await polls until a condition holds, and fails the test if it never does.
func (a *Andon) Await(what string, condition func() bool) {
	a.t.Helper()
	if !eventually(condition) {
		a.t.Fatalf("gave up waiting for %s", what)
	}
}

// eventually polls on the test's own goroutine, so that a condition may fail the test.
func eventually(condition func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := 2 * time.Millisecond; !condition(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
