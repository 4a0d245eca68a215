package checkpoint_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/create"
	"github.com/andon/andon/internal/git/gittest"
)

var tooLarge = fmt.Sprintf("dd if=/dev/null bs=1 seek=%d 2>/dev/null of=", api.MaxCheckpointFile+1)

// readFiles returns the content of each file in a worktree by relative path, with a prefix for an executable one.
func readFiles(f *gittest.Fixture, w git.Worktree) map[string]string {
	files := map[string]string{}
	for path, content := range f.Contents(w.Path) {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
			content = "executable: " + content
		}
		files[strings.TrimPrefix(path, w.Path)] = content
	}
	delete(files, "/.git")
	return files
}

func TestACheckpointChangesNothingButItsRefAndRunsNoHook(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`echo stashed >>a.txt; git stash -q; echo staged >>a.txt; git add a.txt; echo more >>a.txt; echo new >new.txt; echo secret >.env
		for hook in reference-transaction post-index-change pre-commit post-commit; do
			printf '#!/bin/sh\ntouch "%s/ran"\n' "$TOP" >"$REPO/.git/hooks/$hook"; chmod +x "$REPO/.git/hooks/$hook"
		done`)
	const state = `git for-each-ref refs/heads refs/stash; git rev-parse HEAD; cksum <"$(git rev-parse --git-path index)"`
	before := f.Sh(w.Path, state)
	files := readFiles(f, w)

	saved := f.Save(w)

	assert.Equal(t, before, f.Sh(w.Path, state))
	assert.Equal(t, files, readFiles(f, w))
	assert.NoFileExists(t, filepath.Join(f.Dir, "ran"))
	assert.Equal(t, ".gitignore\na.txt\nnew.txt\nsrc/b.txt", f.Sh(f.Repo, "git ls-tree -r --name-only "+saved.Commit))
	assert.Equal(t, files["/a.txt"], f.Sh(f.Repo, "git show "+saved.Commit+":a.txt")+"\n")
	assert.Equal(t, saved, f.Save(w), "an unchanged tree makes no other")
	assert.Equal(t, saved.Commit, f.Sh(f.Repo, "git for-each-ref --format='%(objectname)' refs/andon"))
}

func TestARewindAndItsUndoRestoreEveryByte(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`printf '\0\377\r\n' >binary; printf 'no end' >"項目 '\"x"; echo dash >./-n; echo colon >:x; echo line >"$(printf 'a\nb')"
		echo run >tool; chmod +x tool; ln -s a.txt link; echo file >swap; mkdir folder; echo in >folder/in; echo x >folder/.gitignore; : >empty; rm src/b.txt`)
	first := f.Save(w)
	firstFiles := readFiles(f, w)
	f.Sh(w.Path, `git add -A; git commit -qm work; echo changed >binary; rm 項* ./-n :x a?b link; echo plain >link; chmod -x tool
		rm swap; mkdir -p swap/deep; echo in >swap/deep/in; rm -r folder; ln -s "$TOP" folder; echo back >src/b.txt; echo staged >staged; git add staged`)
	const state = `git rev-parse HEAD; git ls-files --stage`
	laterFiles := readFiles(f, w)
	before := f.Sh(w.Path, state)

	undo, kept := f.Rewind(w, first)
	assert.Empty(t, kept)
	delete(firstFiles, "/src") // Git holds no empty folder.
	assert.Equal(t, firstFiles, readFiles(f, w))
	assert.NoFileExists(t, filepath.Join(f.Dir, "in"), "nothing is written through a link")
	assert.Equal(t, before, f.Sh(w.Path, state))

	f.Rewind(w, undo)
	assert.Equal(t, laterFiles, readFiles(f, w))
}

func TestBytesThatGitWouldConvertComeBackAsTheyWere(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, `printf '* text=auto\n*.bat eol=crlf\n*.nb filter=strip\n' >.gitattributes; git config filter.strip.clean 'grep -v output'
		git add .; git commit -qm attributes`)
	w := f.Session(`printf 'a\r\nb\n' >mixed; printf 'a\n' >unix.bat; printf 'code\noutput 1\n' >book.nb`)
	first := f.Save(w)
	firstFiles := readFiles(f, w)
	assert.Equal(t, "code", f.Sh(f.Repo, "git show "+first.Commit+":book.nb"), "its diff is as git would have it")
	f.Sh(w.Path, `rm mixed unix.bat; printf 'code\noutput 22\n' >book.nb`)
	laterFiles := readFiles(f, w)

	undo, _ := f.Rewind(w, first)
	assert.Equal(t, firstFiles, readFiles(f, w))
	f.Rewind(w, undo)
	assert.Equal(t, laterFiles, readFiles(f, w))

	fork, err := create.PlanFork(t.Context(), w, first.Commit, f.Request(""))
	require.NoError(t, err)
	f.Create(fork)
	assert.Equal(t, firstFiles, readFiles(f, fork))
}

func TestWhatAFilterStripsFromACommittedFileComesBack(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	f.Save(w)
	f.Sh(w.Path, `git config filter.strip.clean 'grep -v output'; git config filter.strip.smudge cat
		git config filter.zip.clean 'gzip -n'; git config filter.zip.smudge gunzip; printf '*.nb filter=strip\n*.z filter=zip\n' >.gitattributes
		printf 'code\noutput\n' >book.nb; echo whole >both-ways.z; git add .; git commit -qm book`)
	committed := f.Save(w)
	files := readFiles(f, w)
	assert.Equal(t, "book.nb", f.Sh(f.Repo, "git diff --name-only "+committed.Tree+" "+committed.Verbatim))
	f.Sh(w.Path, `printf 'more code\nother output\n' >book.nb; echo other >both-ways.z; git commit -qam later`)
	laterFiles := readFiles(f, w)

	undo, _ := f.Rewind(w, committed)
	assert.Equal(t, files, readFiles(f, w))
	f.Rewind(w, undo)
	assert.Equal(t, laterFiles, readFiles(f, w))
}

func TestARewindThatIsStuckInAFilterCanBeCancelled(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`echo 'slow filter=slow' >.gitattributes; echo work >slow; mkfifo "$TOP/stuck"`)
	first := f.Save(w)
	f.Sh(w.Path, `rm slow; git config filter.slow.smudge "echo >'$TOP/stuck'; sleep 600"`)
	undo := f.Save(w)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = os.ReadFile(f.Dir + "/stuck")
	}()

	_, err := checkpoint.Rewind(ctx, w, undo, first)
	require.ErrorIs(t, err, context.Canceled)
	f.Sh(w.Path, "git config --unset filter.slow.smudge")
	f.Rewind(w, first)
	assert.Equal(t, "work", f.Sh(w.Path, "cat slow"))
}

func TestARewindWritesNothingThroughALinkThatAppearsMidway(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`echo '.gitignore filter=link' >.gitattributes; git add .; git commit -qm attributes`)
	first := f.Save(w)
	// The filter of .gitignore simulates a program that replaces a folder with a link during the rewind.
	f.Sh(w.Path, `mkdir out "$TOP/moved"; echo later >out/file; echo theirs >"$TOP/moved/file"; echo more >>.gitignore
		git config filter.link.smudge "rm -r out; ln -s '$TOP/moved' out; cat"`)

	_, err := checkpoint.Rewind(t.Context(), w, f.Save(w), first)
	require.NoError(t, err, "the second try finds the link")
	assert.Equal(t, "theirs", f.Sh(w.Path, "test -L out; cat out/file"))
}

func TestARewindLeavesWhatNoCheckpointHolds(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`echo small >grown; echo old >now-ignored; echo file >now-folder; mkdir under nested; echo old >under/file; echo old >nested/file; ` + tooLarge + `shrunk`)
	first := f.Save(w)
	assert.Equal(t, []string{"shrunk"}, first.LeftOut)
	f.Sh(w.Path, tooLarge+`grown; `+tooLarge+`a.txt; echo small >shrunk; echo secret >.env; echo gone >later
		printf 'now-ignored\nunder\nnode_modules\n' >>.gitignore; echo new >now-ignored; rm -r under now-folder; echo ignored >under
		mkdir now-folder node_modules; echo ignored >now-folder/x.log; echo installed >node_modules/x
		cd nested; git init -q; echo new >file; git add .; git commit -qm own`)
	laterFiles := readFiles(f, w)

	undo, kept := f.Rewind(w, first)
	assert.Equal(t, []string{"a.txt", "grown", "nested"}, undo.LeftOut)
	assert.Subset(t, kept, []string{"a.txt", "grown", "nested", "now-folder", "now-ignored", "shrunk", "under/file"})
	now := readFiles(f, w)
	assert.NotContains(t, now, "/later")
	for name, content := range laterFiles {
		if name != "/later" && name != "/.gitignore" && now[name] != content {
			t.Errorf("%s was changed", name)
		}
	}

	// By now node_modules is not ignored, and the checkpoint that undoes the rewind lacks it.
	f.Rewind(w, undo)
	assert.True(t, assert.ObjectsAreEqual(laterFiles, readFiles(f, w)), "the undo gives back every file")
}

func TestTooMuchToSaveIsRefusedBeforeAnyOfItIsStored(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(fmt.Sprintf("for n in $(seq %d); do dd if=/dev/null bs=1 seek=%d of=$n 2>/dev/null; done",
		api.MaxCheckpoint/api.MaxCheckpointFile+1, api.MaxCheckpointFile))
	before := f.Contents(w.CommonDir)

	_, err := checkpoint.Save(t.Context(), w)
	f.Problem(err, "too_much_to_save")
	assert.Equal(t, before, f.Contents(w.CommonDir))
}

func TestAFileWrittenAfterItWasSavedIsNotRewound(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	first := f.Save(w)
	f.Sh(w.Path, "echo saved >a.txt; echo saved >src/b.txt")
	saved := f.Save(w)
	f.Sh(w.Path, "echo unsaved >a.txt; echo unsaved >new.txt")

	kept, err := checkpoint.Rewind(t.Context(), w, saved, first)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.txt", "new.txt"}, kept)
	assert.Equal(t, []string{" M a.txt", "?? new.txt"}, f.ShortStatus(w))
}

func TestARewindIsRefusedInAHalfDoneMergeOrToALostCommit(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`echo ours >a.txt; git commit -qam ours; cd "$REPO"; echo theirs >a.txt; git commit -qam theirs`)
	saved := f.Save(w)
	f.Problem(checkpoint.CheckRewind(t.Context(), w, strings.Repeat("1", 40)), "checkpoint_gone")
	for _, operation := range []string{"merge", "rebase"} {
		f.Sh(w.Path, "! git "+operation+" main")
		assert.Contains(t, f.Problem(checkpoint.CheckRewind(t.Context(), w, saved.Commit), "half_done").Detail, operation)
		assert.Contains(t, f.Sh(f.Repo, "git show "+f.Save(w).Commit+":a.txt"), "<<<<<<<", "it can still be saved")
		f.Sh(w.Path, "git "+operation+" --abort")
	}
}

func TestAnyTwoCheckpointsCanBeComparedEvenOnceTheFolderIsGone(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo one >one; git add one; git commit -qm one")
	one := f.Save(w)
	f.Sh(w.Path, `(cd "$REPO"; echo theirs >theirs; git add .; git commit -qm theirs); git merge -q main; echo two >two`)
	two := f.Save(w)
	f.Sh(w.Path, "rm one")

	assert.Equal(t, []string{"deleted one"}, f.Between(w, two, api.Saved{}))
	assert.Equal(t, []string{"added two"}, f.Changed(w))
	require.NoError(t, os.RemoveAll(w.Path))
	assert.Equal(t, []string{"added one"}, f.Between(w, api.Saved{}, one))
	assert.Equal(t, []string{"added one", "added two"}, f.Between(w, api.Saved{}, two))
	assert.Equal(t, []string{"deleted theirs", "deleted two"}, f.Between(w, two, one))
}

func TestAForkHasItsOriginsCommitsFilesAndBase(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo one >one; git add one; git commit -qm one; echo two >two; rm -r src; echo edit >>a.txt")
	saved := f.Save(w)
	files := readFiles(f, w)
	status := f.ShortStatus(w)
	f.Sh(w.Path, `git add -A; git commit -qm later; cd "$REPO"; git checkout -qb other; git commit -q --allow-empty -m moved`)

	fork, err := create.PlanFork(t.Context(), w, saved.Commit, f.Request(""))
	require.NoError(t, err)
	f.Create(fork)
	start, err := checkpoint.SaveStart(t.Context(), fork)
	require.NoError(t, err)
	f.Remove(w, gittest.Force)
	f.Sh(f.Repo, "git reflog expire --expire=now --all; git gc -q --prune=now")

	assert.Equal(t, files, readFiles(f, fork))
	assert.Equal(t, status, f.ShortStatus(fork))
	assert.Equal(t, "main", fork.Base)
	assert.Equal(t, []string{"modified a.txt", "added one", "deleted src/b.txt", "added two"}, f.Changed(fork))
	assert.Equal(t, start, f.Save(fork))
}

func TestCheckpointsAreDeletedWithTheirSessionUnlessOnlyTheyHoldWork(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	refs := func() string { return f.Sh(f.Repo, "git for-each-ref --format='%(refname)' refs/andon") }

	undone := f.Session("")
	start := f.Save(undone)
	f.Sh(undone.Path, "echo work >work")
	undo, _ := f.Rewind(undone, start)
	f.Rewind(undone, undo)
	f.Sh(undone.Path, "git add work; git commit -qm work")
	assert.Empty(t, f.Remove(undone, gittest.NoOptions).KeptRefs)
	assert.Empty(t, refs())

	rewound := f.Session("")
	start = f.Save(rewound)
	f.Sh(rewound.Path, "echo rewound >work")
	f.Rewind(rewound, start)
	kept := f.Remove(rewound, gittest.NoOptions).KeptRefs
	require.Len(t, kept, 1)
	assert.Equal(t, kept[0], refs())
	assert.Equal(t, "rewound", f.Sh(f.Repo, "git show "+kept[0]+":work"))

	blocked := f.Session("")
	start = f.Save(blocked)
	f.Sh(blocked.Path, "echo blocked >work; echo more >other")
	undo, _ = f.Rewind(blocked, start)
	f.Sh(blocked.Path, tooLarge+"work")
	f.Rewind(blocked, undo)
	kept = f.Remove(blocked, gittest.Force).KeptRefs
	require.Len(t, kept, 1, "an undo that could not put a file back")
	assert.Equal(t, "blocked", f.Sh(f.Repo, "git show "+kept[0]+":work"))

	for _, afterwards := range []string{"true", "git worktree prune"} {
		deleted := f.Session("echo deleted >work")
		f.Save(deleted)
		require.NoError(t, os.RemoveAll(deleted.Path))
		f.Sh(f.Repo, afterwards)
		kept = f.Remove(deleted, gittest.NoOptions).KeptRefs
		require.Len(t, kept, 1, afterwards)
		assert.Equal(t, "deleted", f.Sh(f.Repo, "git show "+kept[0]+":work"))
	}
}
