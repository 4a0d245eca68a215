package diff

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// plainName turns any text into the name of a file in the top folder.
func plainName(text string) string {
	return strings.NewReplacer("/", "", "\x00", "", "\\", "").Replace(strings.ToValidUTF8(text[:min(len(text), 100)], "")) + "_"
}

// FuzzStatusAndDiffAgreeWithTheFiles checks the parsers of the status, the listing and the patches against the real
// git.
func FuzzStatusAndDiffAgreeWithTheFiles(f *testing.F) {
	f.Add("-a b\t\"", ":c\nd", "diff --git a/x b/x\nno end")
	f.Add("項目", "# branch.oid ", "\x00\xff")
	f.Fuzz(func(t *testing.T, renamed, added, content string) {
		renamed = plainName(renamed) + "1"
		added = plainName(added) + "2"
		dir := t.TempDir()
		runner := gitcmd.InDir(dir)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "old"), []byte("its own text\n"), 0o600))
		for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "first"}, {"mv", "--", "old", renamed}} {
			require.NoError(t, runner.Run(t.Context(), args...))
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, added), []byte(content), 0o600))
		w, _, err := git.InPlace(t.Context(), dir, t.TempDir())
		require.NoError(t, err)
		defer Forget(w)

		status, err := Status(t.Context(), w)
		require.NoError(t, err)
		assert.Equal(t, []api.FileStatus{{Path: renamed, OldPath: "old", Index: "R", Worktree: " "}, {Path: added, Index: "?", Worktree: "?"}}, status.Git)

		diff, err := Current(t.Context(), w, "")
		require.NoError(t, err)
		require.Len(t, diff.Files, 2)
		at := slices.IndexFunc(diff.Files, func(file api.FileDiff) bool { return file.Path == added })
		require.NotEqual(t, -1, at)
		assert.Equal(t, renamed, diff.Files[1-at].Path)
		if file := diff.Files[at]; !file.Binary && !file.Omitted && file.Change == api.FileAdded {
			lines := slices.Collect(strings.Lines(content))
			assert.Len(t, lines, file.Additions)
			assert.Contains(t, file.Patch, strutil.ValidUTF8(strings.Join(lines, "+")))
		}
	})
}

func FuzzAPatchIsCutIntoItsFilesHoweverItArrives(f *testing.F) {
	f.Add("diff --git a/x b/x\n", "", uint16(1000))
	f.Add(strings.Repeat("x", 64<<10-1)+sectionStart, "é\n\n", uint16(16))
	f.Fuzz(func(t *testing.T, first, second string, limit uint16) {
		var sections []string
		for _, content := range []string{first, second} {
			sections = append(sections, sectionStart+"a b\n+"+strings.ReplaceAll(content, "\n", "\n+")+"\n")
		}
		all := strings.Join(sections, "")
		for _, out := range []io.Reader{strings.NewReader(all), iotest.OneByteReader(strings.NewReader(all))} {
			patches := newPatchReader(out)
			for _, section := range sections {
				patch, whole, err := patches.next(1, int(limit))
				require.NoError(t, err)
				assert.Equal(t, strutil.ValidUTF8(section[:min(len(section), int(limit))]), patch)
				assert.Equal(t, len(section) <= int(limit), whole)
			}
			_, _, err := patches.next(1, int(limit))
			require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		}
	})
}
