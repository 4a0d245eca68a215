// Package gittest has the fixtures that the tests of the git packages share. They run the real git in a temporary
// repository. Start with [New], and call [Main] from TestMain.
package gittest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/remove"
)

// CleanEnv is the environment of the git commands in a test's scripts. The settings that a test makes for Andon's own
// git commands do not affect them.
var CleanEnv = []string{
	"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_EDITOR=true",
	"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=protocol.file.allow", "GIT_CONFIG_VALUE_0=always",
	"GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false", // maintenance would keep writing after a commit returns
}

// Main runs a package's tests without the machine's git config. In a process that WorkerCommand started, it runs
// that job instead.
func Main(m *testing.M) {
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	if job := os.Getenv(jobVariable); job != "" {
		os.Exit(runJob(job))
	}
	os.Exit(m.Run())
}

// Fixture is a user's repository and Andon's data folder.
type Fixture struct {
	testing.TB
	Dir   string // holds everything else; $TOP in scripts
	Repo  string // the user's checkout; $REPO in scripts
	Trash string

	sessions int
}

// New makes a repository with one commit on main, which has a.txt, src/b.txt and a .gitignore.
func New(tb testing.TB) *Fixture {
	tb.Helper()
	return NewAt(tb, "shop")
}

// NewAt is like New, with a chosen name for the repository's folder.
func NewAt(tb testing.TB, name string) *Fixture {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	require.NoError(tb, err)
	f := &Fixture{TB: tb, Dir: dir, Repo: filepath.Join(dir, name), Trash: filepath.Join(dir, "data/trash")}
	require.NoError(tb, os.MkdirAll(f.Repo, 0o755))
	f.Sh(f.Repo, `git init -qb main; mkdir src; seq 20 >a.txt; seq 100 130 >src/b.txt; printf '.env\nbuild/\n*.log\n' >.gitignore
		git add .; git commit -qm first`)
	return f
}

// Sh runs a shell script in dir, as the user or the agent would, and returns its output. The test fails if any
// command does.
func (f *Fixture) Sh(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir = dir
	cmd.Env = slices.Concat(CleanEnv, []string{"REPO=" + f.Repo, "TOP=" + f.Dir})
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(f, err, "%s\n%s%s", script, out, &stderr)
	return strings.TrimSuffix(string(out), "\n")
}

// Request returns the request for the next session's worktree. The sessions' ids are s01, s02 and so on.
func (f *Fixture) Request(base string) git.Request {
	f.sessions++
	id := fmt.Sprintf("s%02d", f.sessions)
	return git.Request{
		Dir: f.Repo, Base: base, Title: "Fix the cart", ID: id,
		Root: filepath.Join(f.Dir, "data/worktrees"), Scratch: filepath.Join(f.Dir, "data/scratch", id),
	}
}

// Plan plans the next session's worktree.
func (f *Fixture) Plan(base string) git.Worktree {
	f.Helper()
	w, err := git.Plan(f.Context(), f.Request(base))
	require.NoError(f, err)
	return w
}

// Create creates a planned worktree, and returns its notices.
func (f *Fixture) Create(w git.Worktree, toCopy ...string) string {
	f.Helper()
	notices, err := create.Worktree(f.Context(), w, toCopy)
	require.NoError(f, err)
	return strings.Join(notices, "\n")
}

// Session makes a worktree, and runs the agent's script in it.
func (f *Fixture) Session(script string) git.Worktree {
	f.Helper()
	w := f.Plan("")
	f.Create(w)
	f.Sh(w.Path, script)
	return w
}

// InPlace describes a session that runs in dir, without a worktree.
func (f *Fixture) InPlace(dir string) git.Worktree {
	f.Helper()
	w, inGit, err := git.InPlace(f.Context(), dir, f.Request("").Scratch)
	require.NoError(f, err)
	require.True(f, inGit)
	return w
}

// AddRemote adds a bare copy of the repository as the remote origin.
func (f *Fixture) AddRemote() {
	f.Sh(f.Repo, `git clone -q --bare . "$TOP/origin.git"; git remote add origin "$TOP/origin.git"; git fetch -q origin`)
}

// AddSubmodule commits a submodule at vendor/lib, whose repository is $TOP/lib.
func (f *Fixture) AddSubmodule() {
	f.Sh(f.Dir, `git init -qb main lib; cd lib; echo lib >lib.txt; git add .; git commit -qm lib
		cd "$REPO"; git submodule -q add "$TOP/lib" vendor/lib; git commit -qm submodule`)
}

// Status returns a worktree's status.
func (f *Fixture) Status(w git.Worktree) api.WorkStatus {
	f.Helper()
	status, err := diff.Status(f.Context(), w)
	require.NoError(f, err)
	return status
}

// ShortStatus returns the status in the form of `git status --short`.
func (f *Fixture) ShortStatus(w git.Worktree) (lines []string) {
	f.Helper()
	for _, file := range f.Status(w).Git {
		lines = append(lines, file.Index+file.Worktree+" "+strings.TrimPrefix(file.OldPath+" -> "+file.Path, " -> "))
	}
	return lines
}

// Diff returns a worktree's diff, or the diff of one path.
func (f *Fixture) Diff(w git.Worktree, path string) api.Diff {
	f.Helper()
	result, err := diff.Current(f.Context(), w, path)
	require.NoError(f, err)
	return result
}

// Changed returns a line such as "added a.txt" for each file of the diff.
func (f *Fixture) Changed(w git.Worktree) (lines []string) {
	f.Helper()
	for _, file := range f.Diff(w, "").Files {
		lines = append(lines, string(file.Change)+" "+file.Path)
	}
	return lines
}

// Remove removes a worktree, which must succeed.
func (f *Fixture) Remove(w git.Worktree, opts api.RemoveOptions) api.Removal {
	f.Helper()
	removal, err := remove.Worktree(f.Context(), w, opts, f.Trash)
	require.NoError(f, err)
	return removal
}

// The options that the tests remove a worktree with.
var (
	NoOptions = api.RemoveOptions{}
	Force     = api.RemoveOptions{Force: true}
	IfMerged  = api.RemoveOptions{IfMerged: true}
)

// Contents returns every file below the folders, by path.
func (f *Fixture) Contents(dirs ...string) map[string]string {
	files := map[string]string{}
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil {
				files[path], _ = os.Readlink(path)
			}
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(path)
				files[path] = string(content)
			}
			return nil
		})
	}
	return files
}

// ReranWithoutRoot runs the test again as the user nobody if the current user is root, to whom permissions don't
// apply. It returns true if it ran the test again, and the caller should then return.
func ReranWithoutRoot(t *testing.T) bool {
	t.Helper()
	if os.Geteuid() != 0 {
		return false
	}
	dir, err := os.MkdirTemp("/tmp", "andon-git-test") //nolint:usetesting // Only root can enter t.TempDir.
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Chmod(dir, 0o777))
	require.NoError(t, exec.Command("cp", self, filepath.Join(dir, "test")).Run())

	cmd := exec.Command(filepath.Join(dir, "test"), "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "HOME=" + dir}
	const nobody = 65534
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	require.Contains(t, string(out), "--- PASS: "+t.Name())
	return true
}
