package worktrees

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

func TestStatusAndDiffReturnExactFileNames(t *testing.T) {
	a := harness.Start(t)
	request := harness.Script("true")
	request.Repo = a.Path("my repo/项目")
	a.Git(a.Repo, "clone", ".", request.Repo)
	s := harness.RunSession(t, a, request)
	names := []string{"文件.txt", "a space", `a"quote'`, "a\nnewline", "-dash", "*", ":(top)x", "a&b=c#d%20+"}
	for i, name := range names {
		a.WriteFile(s.Path(name), fmt.Sprintln("file", i))
	}

	var inStatus, inDiff []string
	for _, file := range harness.Must(a.Client.Status(a.Context(), s.ID))(t).Git {
		inStatus = append(inStatus, file.Path)
	}
	for _, file := range harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t).Files {
		inDiff = append(inDiff, file.Path)
	}

	assert.ElementsMatch(t, names, inStatus)
	assert.ElementsMatch(t, names, inDiff)
	for i, name := range names {
		alone := harness.Must(a.Client.Diff(a.Context(), s.ID, name))(t).Files
		require.Len(t, alone, 1, name)
		assert.Contains(t, alone[0].Patch, fmt.Sprintln("+file", i))
	}
	assert.Error(t, harness.ErrorOf(a.Client.Diff(a.Context(), s.ID, a.Config)), "a file outside the worktree")
}

func TestUnstagedFilesShowWholeAndTheIndexIsLeftAlone(t *testing.T) {
	a := harness.Start(t)
	s := harness.RunSession(t, a, harness.Script(`printf 'a\nb\n' > a.txt; printf open > b.txt; printf '\211PNG\r\n\032\n\0\0' > c.png`))
	index := a.Git(s.Path(""), "rev-parse", "--path-format=absolute", "--git-path", "index")
	before := harness.Must(os.Stat(index))(t)

	harness.Must(a.Client.Status(a.Context(), s.ID))(t)
	files := harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t).Files

	require.Len(t, files, 3)
	assert.Equal(t, api.FileAdded, files[0].Change)
	assert.Contains(t, files[0].Patch, "+a\n+b\n")
	assert.Contains(t, files[1].Patch, "+open\n\\ No newline")
	assert.True(t, files[2].Binary)
	assert.Equal(t, before.ModTime(), harness.Must(os.Stat(index))(t).ModTime())
}

func TestChangeTotalsUpdateWithoutARequest(t *testing.T) {
	a := harness.Start(t)
	s := a.Shell()
	s.Type("seq 3 > numbers; rm README.md\r")
	s.Await("count its changes", func(now api.Session) bool {
		return now.Changes == api.Changes{Files: 2, Additions: 3, Deletions: 1}
	})
}

func TestAHugeDiffIsBoundedAndSaysWhatItLeftOut(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	root := s.Path("")
	for i := range 5000 {
		a.WriteFile(fmt.Sprintf("%s/many/%04d", root, i), "text\n")
	}
	a.WriteFile(root+"/huge", strings.Repeat("x", 50<<20))

	var diff api.Diff
	var reading errgroup.Group
	reading.Go(func() (err error) {
		diff, err = a.Client.Diff(t.Context(), s.ID, "")
		return err
	})
	s.Type("typed meanwhile")
	s.AwaitTyped("typed meanwhile")
	require.NoError(t, reading.Wait())

	assert.Less(t, len(harness.Must(json.Marshal(diff))(t)), api.MaxBody)
	assert.Equal(t, 5001, len(diff.Files)+diff.FilesOmitted)
	assert.True(t, diff.Files[0].Omitted, diff.Files[0].Path)
	assert.True(t, harness.Must(a.Client.Diff(a.Context(), s.ID, "huge"))(t).Files[0].Truncated)
	assert.Contains(t, harness.Must(a.Client.Diff(a.Context(), s.ID, "many/4999"))(t).Files[0].Patch, "+text")
	status := harness.Must(a.Client.Status(a.Context(), s.ID))(t)
	assert.Equal(t, 5001, len(status.Git)+status.GitOmitted)
}

func TestReadingStatusAndDiffNeverMakesGitFailInTheSession(t *testing.T) {
	a := harness.Start(t)
	s := harness.StartSession(a, harness.Script(`read go; for i in $(seq 30); do echo $i > file; git add file && git commit -qm $i || exit; done`))
	s.Type("\r")
	a.Await("the commits", func() bool {
		harness.Must(a.Client.Status(a.Context(), s.ID))(t)
		harness.Must(a.Client.Diff(a.Context(), s.ID, ""))(t)
		return s.Get().Status == api.Ended
	})
	assert.Equal(t, new(0), s.Get().ExitCode, s.Output())
	assert.Equal(t, 30, harness.Must(a.Client.Status(a.Context(), s.ID))(t).Worktree.Ahead)
}
