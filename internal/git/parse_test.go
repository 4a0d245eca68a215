package git

import (
	"encoding/hex"
	"fmt"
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
)

// plainName makes any text the name of a file in the top folder.
func plainName(text string) string {
	return strings.NewReplacer("/", "", "\x00", "", "\\", "").Replace(strings.ToValidUTF8(text[:min(len(text), 100)], "")) + "_"
}

// FuzzStatusAndDiffAgreeWithTheFiles has the real git write what parseStatus, readListing and patchReader read.
func FuzzStatusAndDiffAgreeWithTheFiles(f *testing.F) {
	f.Add("-a b\t\"", ":c\nd", "diff --git a/x b/x\nno end")
	f.Add("項目", "# branch.oid ", "\x00\xff")
	f.Fuzz(func(t *testing.T, renamed, added, content string) {
		renamed, added = plainName(renamed)+"1", plainName(added)+"2"
		dir := t.TempDir()
		git := inDir(dir)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "old"), []byte("its own text\n"), 0o600))
		for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "first"}, {"mv", "--", "old", renamed}} {
			require.NoError(t, git.run(t.Context(), args...))
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, added), []byte(content), 0o600))
		w, _, err := InPlace(t.Context(), dir, t.TempDir())
		require.NoError(t, err)
		defer forgetSeat(w)

		status, err := w.Status(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []api.FileStatus{{Path: renamed, OldPath: "old", Index: "R", Worktree: " "}, {Path: added, Index: "?", Worktree: "?"}}, status.Git)

		diff, err := w.Diff(t.Context(), "")
		require.NoError(t, err)
		require.Len(t, diff.Files, 2)
		at := slices.IndexFunc(diff.Files, func(file api.FileDiff) bool { return file.Path == added })
		require.NotEqual(t, -1, at)
		assert.Equal(t, renamed, diff.Files[1-at].Path)
		if file := diff.Files[at]; !file.Binary && !file.Omitted && file.Change == api.FileAdded {
			lines := slices.Collect(strings.Lines(content))
			assert.Len(t, lines, file.Additions)
			assert.Contains(t, file.Patch, asUTF8(strings.Join(lines, "+")))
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
				assert.Equal(t, asUTF8(section[:min(len(section), int(limit))]), patch)
				assert.Equal(t, len(section) <= int(limit), whole)
			}
			_, _, err := patches.next(1, int(limit))
			require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		}
	})
}

func FuzzATreeIsWeighedWholeWhateverFollowsIt(f *testing.F) {
	f.Add("a b", []byte("\x00 40000 x\x00"), []byte("100644 cut\x00short"))
	f.Fuzz(func(t *testing.T, name string, id, rest []byte) {
		const idSize = 20
		name, id = fileName(name), append(id, make([]byte, idSize)...)[:idSize]
		content := fmt.Appendf(nil, "100644 %[1]s\x00%[2]s40000 %[1]s\x00%[2]s", name, id)
		want := &treeWeight{files: 2, bytes: 2 * int64(len(name)), subtrees: []subtree{{hex.EncodeToString(id), int64(len(name))}}}
		assert.Equal(t, want, parseTree(content, idSize))

		longer := parseTree(append(content, rest...), idSize)
		assert.Equal(t, want.subtrees, longer.subtrees[:1])
		assert.LessOrEqual(t, longer.files-want.files, int64(len(rest)/idSize))
	})
}

func FuzzAnyTitleGivesAFreeBranchThatGitTakes(f *testing.F) {
	f.Add("Fix the cart", "andon/FIX-the-cart-id/x")
	f.Add("..@{ İ.lock \xff", "Andon")
	f.Fuzz(func(t *testing.T, title, taken string) {
		branch := freeBranch(title, "id", []string{taken})
		assert.NotEqual(t, strings.ToLower(taken), branch)
		assert.Less(t, len(branch), 200, "it must fit in a file's name")
		assert.NoError(t, runner{}.run(t.Context(), "check-ref-format", "refs/heads/"+branch))
	})
}

// fileName turns any text into a valid name for a tree entry.
func fileName(text string) string {
	return strings.NewReplacer("/", "", "\x00", "", "\\", "").Replace(strings.ToValidUTF8(text[:min(len(text), 100)], "")) + "_"
}
