package git_test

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
)

// cleanEnv is for the tests' own git, which no setting that a test makes must reach.
var cleanEnv = []string{
	"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_EDITOR=true",
	"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=protocol.file.allow", "GIT_CONFIG_VALUE_0=always",
	"GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false", // it would go on writing after a commit returns
}

func runTests(m *testing.M) {
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	if job := os.Getenv(jobVariable); job != "" {
		os.Exit(runJob(job))
	}
	os.Exit(m.Run())
}

// fixture is a user's repository and Andon's data folder.
type fixture struct {
	testing.TB
	dir, repo, trash string
	sessions         int
}

func newFixture(tb testing.TB) *fixture {
	tb.Helper()
	return newFixtureAt(tb, "shop")
}

func newFixtureAt(tb testing.TB, name string) *fixture {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	require.NoError(tb, err)
	f := &fixture{TB: tb, dir: dir, repo: filepath.Join(dir, name), trash: filepath.Join(dir, "data/trash")}
	require.NoError(tb, os.MkdirAll(f.repo, 0o755))
	f.sh(f.repo, `git init -qb main; mkdir src; seq 20 >a.txt; seq 100 130 >src/b.txt; printf '.env\nbuild/\n*.log\n' >.gitignore
		git add .; git commit -qm first`)
	return f
}

// sh acts as the user or the agent. The script stops at its first failure.
func (f *fixture) sh(dir, script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, slices.Concat(cleanEnv, []string{"REPO=" + f.repo, "TOP=" + f.dir}), &stderr
	out, err := cmd.Output()
	require.NoError(f, err, "%s\n%s%s", script, out, &stderr)
	return strings.TrimSuffix(string(out), "\n")
}

func (f *fixture) request(base string) git.Request {
	f.sessions++
	id := fmt.Sprintf("s%02d", f.sessions)
	return git.Request{
		Dir: f.repo, Base: base, Title: "Fix the cart", ID: id,
		Root: filepath.Join(f.dir, "data/worktrees"), Scratch: filepath.Join(f.dir, "data/scratch", id),
	}
}

func (f *fixture) plan(base string) git.Worktree {
	f.Helper()
	w, err := git.Plan(f.Context(), f.request(base))
	require.NoError(f, err)
	return w
}

func (f *fixture) create(w git.Worktree, toCopy ...string) string {
	f.Helper()
	notices, err := w.Create(f.Context(), toCopy)
	require.NoError(f, err)
	return strings.Join(notices, "\n")
}

// session makes a worktree, and runs the agent's script in it.
func (f *fixture) session(script string) git.Worktree {
	f.Helper()
	w := f.plan("")
	f.create(w)
	f.sh(w.Path, script)
	return w
}

func (f *fixture) inPlace(dir string) git.Worktree {
	f.Helper()
	w, inGit, err := git.InPlace(f.Context(), dir, f.request("").Scratch)
	require.NoError(f, err)
	require.True(f, inGit)
	return w
}

func (f *fixture) addRemote() {
	f.sh(f.repo, `git clone -q --bare . "$TOP/origin.git"; git remote add origin "$TOP/origin.git"; git fetch -q origin`)
}

func (f *fixture) addSubmodule() {
	f.sh(f.dir, `git init -qb main lib; cd lib; echo lib >lib.txt; git add .; git commit -qm lib
		cd "$REPO"; git submodule -q add "$TOP/lib" vendor/lib; git commit -qm submodule`)
}

func (f *fixture) status(w git.Worktree) api.WorkStatus {
	f.Helper()
	status, err := w.Status(f.Context())
	require.NoError(f, err)
	return status
}

// shortStatus is the status as `git status --short` has it.
func (f *fixture) shortStatus(w git.Worktree) (lines []string) {
	f.Helper()
	for _, file := range f.status(w).Git {
		lines = append(lines, file.Index+file.Worktree+" "+strings.TrimPrefix(file.OldPath+" -> "+file.Path, " -> "))
	}
	return lines
}

func (f *fixture) diff(w git.Worktree, path string) api.Diff {
	f.Helper()
	diff, err := w.Diff(f.Context(), path)
	require.NoError(f, err)
	return diff
}

func (f *fixture) changed(w git.Worktree) (lines []string) {
	f.Helper()
	for _, file := range f.diff(w, "").Files {
		lines = append(lines, string(file.Change)+" "+file.Path)
	}
	return lines
}

func (f *fixture) remove(w git.Worktree, opts api.RemoveOptions) api.Removal {
	f.Helper()
	removal, err := w.Remove(f.Context(), opts, f.trash)
	require.NoError(f, err)
	return removal
}

var (
	plainly  = api.RemoveOptions{}
	force    = api.RemoveOptions{Force: true}
	ifMerged = api.RemoveOptions{IfMerged: true}
)

// refusal checks that a removal fails with code, and changes no file.
func (f *fixture) refusal(w git.Worktree, opts api.RemoveOptions, code string) string {
	f.Helper()
	before := f.contents(w.Path, w.CommonDir, f.trash)
	_, err := w.Remove(f.Context(), opts, f.trash)
	detail := f.problem(err, code).Detail
	require.Equal(f, before, f.contents(w.Path, w.CommonDir, f.trash))
	return detail
}

func (f *fixture) problem(err error, code string) api.Problem {
	f.Helper()
	require.Error(f, err)
	problem := api.AsProblem(err)
	require.Equal(f, code, problem.Code, problem.Detail)
	require.NotEmpty(f, problem.Hint)
	return *problem
}

func (f *fixture) requireNoTrace(w git.Worktree) {
	f.Helper()
	for _, dir := range []string{filepath.Dir(w.Path), filepath.Join(w.CommonDir, "worktrees")} {
		entries, _ := os.ReadDir(dir)
		require.Empty(f, entries, dir)
	}
	require.Empty(f, f.sh(f.repo, "git for-each-ref refs/heads/"+w.Branch))
}

// contents has every file below the folders, by path.
func (f *fixture) contents(dirs ...string) map[string]string {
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

// reranWithoutRoot runs the test again as nobody if this is root, whom permissions don't stop.
func reranWithoutRoot(t *testing.T) bool {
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
