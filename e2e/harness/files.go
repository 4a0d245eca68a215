package harness

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// AwaitLine waits until a file ends with a newline, and returns its text.
func AwaitLine(a *Andon, path string) string {
	var text []byte
	a.Await("a line in "+path, func() bool {
		text, _ = os.ReadFile(path)
		return len(text) > 0 && text[len(text)-1] == '\n'
	})
	return string(text)
}

// WriteScript writes an executable shell script in the test's folder, and returns its path.
func WriteScript(t *testing.T, a *Andon, name, body string) string {
	t.Helper()
	// Another process writes the file. If this one did, a child that a parallel test forks at that moment
	// would inherit the open file, and running the script would fail with "text file busy".
	cmd := a.Program("sh", "-c", `mkdir -p "${0%/*}" && cat > "$0" && chmod +x "$0"`, a.Path(name))
	cmd.Stdin = strings.NewReader("#!/bin/sh\n" + body + "\n")
	require.Zero(t, a.Spawn(cmd).Wait().Code)
	return a.Path(name)
}

// PathWith returns a value for PATH that has only these programs.
func PathWith(t *testing.T, a *Andon, programs ...string) string {
	t.Helper()
	dir := a.Path("only-" + strings.Join(programs, "-"))
	require.NoError(t, os.Mkdir(dir, 0o700))
	for _, name := range programs {
		require.NoError(t, os.Symlink(Must(exec.LookPath(name))(t), filepath.Join(dir, name)))
	}
	return dir
}

// FilesOf returns the text of every file in a session's worktree, by relative path.
func FilesOf(t *testing.T, s *Session) map[string]string {
	t.Helper()
	files := map[string]string{}
	top := os.DirFS(s.Path(""))
	require.NoError(t, fs.WalkDir(top, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != ".git" {
			files[name] = string(Must(fs.ReadFile(top, name))(t))
		}
		return err
	}))
	return files
}
