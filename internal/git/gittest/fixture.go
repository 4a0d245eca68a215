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

// CleanEnv is for the tests' own git, which no setting that a test makes must reach.
var CleanEnv = []string{
	"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_EDITOR=true",
	"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=protocol.file.allow", "GIT_CONFIG_VALUE_0=always",
	"GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false", // it would go on writing after a commit returns
}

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
	Dir, Repo, Trash string
	sessions         int
}

func New(tb testing.TB) *Fixture {
	tb.Helper()
	return NewAt(tb, "shop")
}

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

// Sh acts as the user or the agent. The script stops at its first failure.
func (f *Fixture) Sh(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, slices.Concat(CleanEnv, []string{"REPO=" + f.Repo, "TOP=" + f.Dir}), &stderr
	out, err := cmd.Output()
	require.NoError(f, err, "%s\n%s%s", script, out, &stderr)
	return strings.TrimSuffix(string(out), "\n")
}

func (f *Fixture) Request(base string) git.Request {
	f.sessions++
	id := fmt.Sprintf("s%02d", f.sessions)
	return git.Request{
		Dir: f.Repo, Base: base, Title: "Fix the cart", ID: id,
		Root: filepath.Join(f.Dir, "data/worktrees"), Scratch: filepath.Join(f.Dir, "data/scratch", id),
	}
}

func (f *Fixture) Plan(base string) git.Worktree {
	f.Helper()
	w, err := git.Plan(f.Context(), f.Request(base))
	require.NoError(f, err)
	return w
}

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

func (f *Fixture) InPlace(dir string) git.Worktree {
	f.Helper()
	w, inGit, err := git.InPlace(f.Context(), dir, f.Request("").Scratch)
	require.NoError(f, err)
	require.True(f, inGit)
	return w
}

func (f *Fixture) AddRemote() {
	f.Sh(f.Repo, `git clone -q --bare . "$TOP/origin.git"; git remote add origin "$TOP/origin.git"; git fetch -q origin`)
}

func (f *Fixture) AddSubmodule() {
	f.Sh(f.Dir, `git init -qb main lib; cd lib; echo lib >lib.txt; git add .; git commit -qm lib
		cd "$REPO"; git submodule -q add "$TOP/lib" vendor/lib; git commit -qm submodule`)
}

func (f *Fixture) Status(w git.Worktree) api.WorkStatus {
	f.Helper()
	status, err := diff.Status(f.Context(), w)
	require.NoError(f, err)
	return status
}

// ShortStatus is the status as `git status --short` has it.
func (f *Fixture) ShortStatus(w git.Worktree) (lines []string) {
	f.Helper()
	for _, file := range f.Status(w).Git {
		lines = append(lines, file.Index+file.Worktree+" "+strings.TrimPrefix(file.OldPath+" -> "+file.Path, " -> "))
	}
	return lines
}

func (f *Fixture) Diff(w git.Worktree, path string) api.Diff {
	f.Helper()
	diff, err := diff.Current(f.Context(), w, path)
	require.NoError(f, err)
	return diff
}

func (f *Fixture) Changed(w git.Worktree) (lines []string) {
	f.Helper()
	for _, file := range f.Diff(w, "").Files {
		lines = append(lines, string(file.Change)+" "+file.Path)
	}
	return lines
}

func (f *Fixture) Remove(w git.Worktree, opts api.RemoveOptions) api.Removal {
	f.Helper()
	removal, err := remove.Worktree(f.Context(), w, opts, f.Trash)
	require.NoError(f, err)
	return removal
}

var (
	NoOptions = api.RemoveOptions{}
	Force     = api.RemoveOptions{Force: true}
	IfMerged  = api.RemoveOptions{IfMerged: true}
)

// Contents has every file below the folders, by path.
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

// ReranWithoutRoot runs the test again as nobody if this is root, whom permissions don't stop.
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
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "HOME=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	require.Contains(t, string(out), "--- PASS: "+t.Name())
	return true
}
