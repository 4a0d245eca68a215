package filesync

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
)

func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	syscall.Umask(0o022)
	os.Exit(m.Run())
}

// fixture is a worker's folder and a stand-in sandbox, which is another folder with Serve at the end of a pipe.
type fixture struct {
	*testing.T
	plan                   Plan
	top, state, work, home string
}

func newFolder(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	f := &fixture{T: t, top: top, plan: Plan{Dir: filepath.Join(top, "folder"), Home: filepath.Join(top, "agent")}}
	require.NoError(t, os.Mkdir(f.plan.Dir, 0o755))
	f.newSandbox()
	return f
}

func (f *fixture) newSandbox() {
	f.Helper()
	dir, err := os.MkdirTemp(f.top, "sandbox")
	require.NoError(f, err)
	f.state, f.work, f.home = filepath.Join(dir, "state"), filepath.Join(dir, "work"), filepath.Join(dir, "home")
}

// sh runs a script, which stops at its first failure, and returns its output.
func (f *fixture) sh(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "TOP=" + f.top, "LC_ALL=C"},
		[]string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_EDITOR=true"})
	out, err := cmd.Output()
	require.NoError(f, err, "%s\n%s%s", script, out, &stderr)
	return strings.TrimSuffix(string(out), "\n")
}

func (f *fixture) outside(script string) string { f.Helper(); return f.sh(f.plan.Dir, script) }
func (f *fixture) inside(script string) string  { f.Helper(); return f.sh(f.work, script) }

// syncWith runs a Sync against serve, and returns once both have ended.
func (f *fixture) syncWith(depth Depth, serve func(net.Conn)) error {
	var serving sync.WaitGroup
	defer serving.Wait()
	return f.plan.Sync(f.Context(), f.state, func(context.Context) (io.ReadWriteCloser, error) {
		ours, theirs := net.Pipe()
		serving.Go(func() {
			defer theirs.Close()
			serve(theirs)
		})
		return ours, nil
	}, depth)
}

func (f *fixture) try(depth Depth) error {
	return f.syncWith(depth, func(conn net.Conn) { _ = Serve(conn, f.work, f.home, func() {}) })
}

func (f *fixture) sync(depth Depth) {
	f.Helper()
	require.NoError(f, f.try(depth))
}

// contents describes everything in a folder, except git's files and this package's own.
func (f *fixture) contents(dir string) map[string]string {
	f.Helper()
	found := map[string]string{}
	require.NoError(f, filepath.Walk(dir, func(file string, info os.FileInfo, err error) error {
		name := strings.TrimPrefix(file, dir+"/")
		switch {
		case err != nil || file == dir:
			return err
		case name == ".git" && info.IsDir():
			return filepath.SkipDir
		case name == ".git", strings.HasPrefix(name, ownPrefix):
		case info.Mode().IsRegular():
			content, err := os.ReadFile(file)
			found[name] = info.Mode().String() + " " + string(content)
			return err
		default:
			target, _ := os.Readlink(file)
			found[name] = info.Mode().Type().String() + " " + target
		}
		return nil
	}))
	return found
}

func (f *fixture) requireSame() {
	f.Helper()
	require.Equal(f, f.contents(f.plan.Dir), f.contents(f.work))
}

// newSession creates a repository at $TOP/shop, runs the script in it, and syncs a new worktree of it into the
// sandbox.
func newSession(t *testing.T, script string) *fixture {
	t.Helper()
	f := newFolder(t)
	f.sh(f.top, `git init -qb main shop; cd shop; git config user.name Ada; git config user.email ada@example.com; git config maintenance.auto false
		mkdir src; seq 20 >a.txt; echo b >src/b.txt; printf '.env\nnode_modules/\n*.log\n' >.gitignore; git add .; git commit -qm first
		`+script)
	f.startSession(".env")
	return f
}

func (f *fixture) startSession(toCopy ...string) {
	f.Helper()
	w, err := git.Plan(f.Context(), git.Request{
		Dir: filepath.Join(f.top, "shop"), ID: "s1", Root: filepath.Join(f.top, "worktrees"), Scratch: filepath.Join(f.top, "scratch"),
	})
	require.NoError(f, err)
	_, err = create.Worktree(f.Context(), w, toCopy)
	require.NoError(f, err)
	f.plan.Dir, f.plan.Checkout, f.plan.Copy = w.Path, &w, toCopy
	f.sync(DepthWork)
}

func (f *fixture) user(script string) string {
	f.Helper()
	return f.sh(filepath.Join(f.top, "shop"), script)
}

func (f *fixture) requireSameGit() {
	f.Helper()
	const state = "git log --format='%H %s'; git ls-files --stage; git status --short; git rev-parse -q --verify MERGE_HEAD || :"
	require.Equal(f, f.inside(state), f.outside(state))
}

func (f *fixture) kept() string {
	f.Helper()
	return f.user("git for-each-ref --format='%(refname:lstrip=4) %(subject)' refs/andon/sandbox/s1")
}
