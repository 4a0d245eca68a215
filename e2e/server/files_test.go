package server

import (
	"io/fs"
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestFilesKeepTheirBytesNamesAndModes(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	ctx := a.Context()
	files := map[string]string{
		"empty": "", "new/deep/file.txt": "text\r\n", "a b#c?d%2F&+.txt": "\x00\xff\xfe", "日本語/ü": "{not JSON",
		"-rf": "dash", "..dots": "dots", ".gitignore": "none", "line\nbreak": "newline", `back\slash`: "backslash",
	}
	for name, content := range files {
		require.NoError(t, a.Client.WriteFile(ctx, s.ID, name, []byte(content)), name)
		assert.Equal(t, content, a.ReadFile(s.Path(name)), name)
		read, err := a.Client.ReadFile(ctx, s.ID, name)
		require.NoError(t, err, name)
		assert.Equal(t, content, string(read), name)
	}
	assert.Len(t, s.Events("file.written"), len(files))

	response := a.Do(a.Request(http.MethodGet, "/sessions/"+s.ID+"/files/new/deep/file.txt", ""))
	assert.Equal(t, "text\r\n", response.Body)
	assert.Equal(t, "application/octet-stream", response.Header.Get("Content-Type"), "a browser must not run it")

	require.NoError(t, os.Chmod(s.Path("README.md"), 0o775))
	require.NoError(t, a.Client.WriteFile(ctx, s.ID, "README.md", make([]byte, api.MaxBody)))
	harness.AssertRefused(t, a.Client.WriteFile(ctx, s.ID, "README.md", make([]byte, api.MaxBody+1)), http.StatusRequestEntityTooLarge, "too_large")
	info, err := os.Stat(s.Path("README.md"))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o775), info.Mode())
	assert.EqualValues(t, api.MaxBody, info.Size())

	_, err = a.Client.ReadFile(ctx, s.ID, "missing")
	harness.AssertRefused(t, err, http.StatusNotFound, "unknown_file")
}

func TestOnlyPlainFilesInsideTheWorktreeCanBeReached(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	outside := s.Path("../outside")
	gitFile := a.ReadFile(s.Path(".git"))
	a.WriteFile(outside, "private")
	a.WriteFile(s.Path("nested/.git/config"), "private")
	for link, target := range map[string]string{
		"absolute": outside, "relative": "../outside", "up": "..", "dangling": "../made", "to-git": ".git", "to-nested": "nested/.git",
	} {
		require.NoError(t, os.Symlink(target, s.Path(link)))
	}
	require.NoError(t, syscall.Mkfifo(s.Path("fifo"), 0o600))

	for _, path := range []string{
		"../outside", "nested/../../outside", "%2e%2e/outside", "..%2Foutside", "%2e%2e%2foutside", "%2F" + outside[1:], "a%00b",
		"absolute", "relative", "up/outside", "up/made", "dangling",
		".git", ".GIT", "nested/.git/config", "to-git", "to-nested/config", "to-nested/hooks/pre-commit",
		"fifo", "nested", "README.md/under", "",
	} {
		for _, method := range []string{http.MethodGet, http.MethodPut} {
			response := a.Do(a.Request(method, "/api/sessions/"+s.ID+"/files/"+path, "changed"))
			assert.Contains(t, []int{http.StatusForbidden, http.StatusNotFound, http.StatusUnprocessableEntity}, response.Status,
				"%s %s: %s", method, path, response.Body)
		}
	}

	assert.Equal(t, "private", a.ReadFile(outside))
	assert.Equal(t, "private", a.ReadFile(s.Path("nested/.git/config")))
	assert.Equal(t, gitFile, a.ReadFile(s.Path(".git")))
	assert.NoFileExists(t, s.Path("../made"))
	assert.Empty(t, s.Events("file.written"))
}
