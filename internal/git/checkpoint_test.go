package git_test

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
)

var tooLarge = fmt.Sprintf("dd if=/dev/null bs=1 seek=%d 2>/dev/null of=", api.MaxCheckpointFile+1)

func (f *fixture) save(w git.Worktree) api.Saved {
	f.Helper()
	saved, err := w.Save(f.Context())
	require.NoError(f, err)
	return saved
}

// rewind gives the checkpoint that undoes it, and the files that were kept.
func (f *fixture) rewind(w git.Worktree, to api.Saved) (undo api.Saved, kept []string) {
	f.Helper()
	undo = f.save(w)
	require.NoError(f, w.CheckRewind(f.Context(), to.Commit))
	kept, err := w.Rewind(f.Context(), undo, to)
	require.NoError(f, err)
	return undo, kept
}

// files is contents for one worktree, by relative path, with a mark on what can be run.
func (f *fixture) files(w git.Worktree) map[string]string {
	files := map[string]string{}
	for path, content := range f.contents(w.Path) {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
			content = "executable: " + content
		}
		files[strings.TrimPrefix(path, w.Path)] = content
	}
	delete(files, "/.git")
	return files
}

func (f *fixture) between(w git.Worktree, from, to api.Saved) (lines []string) {
	f.Helper()
	diff, err := w.Between(f.Context(), api.DiffQuery{From: from.Commit, To: to.Commit})
	require.NoError(f, err)
	for _, file := range diff.Files {
		lines = append(lines, string(file.Change)+" "+file.Path)
	}
	return lines
}

func TestACheckpointChangesNothingButItsRefAndRunsNoHook(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`echo stashed >>a.txt; git stash -q; echo staged >>a.txt; git add a.txt; echo more >>a.txt; echo new >new.txt; echo secret >.env
		for hook in reference-transaction post-index-change pre-commit post-commit; do
			printf '#!/bin/sh\ntouch "%s/ran"\n' "$TOP" >"$REPO/.git/hooks/$hook"; chmod +x "$REPO/.git/hooks/$hook"
		done`)
	const state = `git for-each-ref refs/heads refs/stash; git rev-parse HEAD; cksum <"$(git rev-parse --git-path index)"`
	before, files := f.sh(w.Path, state), f.files(w)

	saved := f.save(w)

	assert.Equal(t, before, f.sh(w.Path, state))
	assert.Equal(t, files, f.files(w))
	assert.NoFileExists(t, filepath.Join(f.dir, "ran"))
	assert.Equal(t, ".gitignore\na.txt\nnew.txt\nsrc/b.txt", f.sh(f.repo, "git ls-tree -r --name-only "+saved.Commit))
	assert.Equal(t, files["/a.txt"], f.sh(f.repo, "git show "+saved.Commit+":a.txt")+"\n")
	assert.Equal(t, saved, f.save(w), "an unchanged tree makes no other")
	assert.Equal(t, saved.Commit, f.sh(f.repo, "git for-each-ref --format='%(objectname)' refs/andon"))
}

func TestARewindAndItsUndoGiveBackEveryByte(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`printf '\0\377\r\n' >binary; printf 'no end' >"項目 '\"x"; echo dash >./-n; echo colon >:x; echo line >"$(printf 'a\nb')"
		echo run >tool; chmod +x tool; ln -s a.txt link; echo file >swap; mkdir folder; echo in >folder/in; echo x >folder/.gitignore; : >empty; rm src/b.txt`)
	first, firstFiles := f.save(w), f.files(w)
	f.sh(w.Path, `git add -A; git commit -qm work; echo changed >binary; rm 項* ./-n :x a?b link; echo plain >link; chmod -x tool
		rm swap; mkdir -p swap/deep; echo in >swap/deep/in; rm -r folder; ln -s "$TOP" folder; echo back >src/b.txt; echo staged >staged; git add staged`)
	const state = `git rev-parse HEAD; git ls-files --stage`
	laterFiles, before := f.files(w), f.sh(w.Path, state)

	undo, kept := f.rewind(w, first)
	assert.Empty(t, kept)
	delete(firstFiles, "/src") // Git holds no empty folder.
	assert.Equal(t, firstFiles, f.files(w))
	assert.NoFileExists(t, filepath.Join(f.dir, "in"), "nothing is written through a link")
	assert.Equal(t, before, f.sh(w.Path, state))

	f.rewind(w, undo)
	assert.Equal(t, laterFiles, f.files(w))
}

func TestBytesThatGitWouldConvertComeBackAsTheyWere(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, `printf '* text=auto\n*.bat eol=crlf\n*.nb filter=strip\n' >.gitattributes; git config filter.strip.clean 'grep -v output'
		git add .; git commit -qm attributes`)
	w := f.session(`printf 'a\r\nb\n' >mixed; printf 'a\n' >unix.bat; printf 'code\noutput 1\n' >book.nb`)
	first, firstFiles := f.save(w), f.files(w)
	assert.Equal(t, "code", f.sh(f.repo, "git show "+first.Commit+":book.nb"), "its diff is as git would have it")
	f.sh(w.Path, `rm mixed unix.bat; printf 'code\noutput 22\n' >book.nb`)
	laterFiles := f.files(w)

	undo, _ := f.rewind(w, first)
	assert.Equal(t, firstFiles, f.files(w))
	f.rewind(w, undo)
	assert.Equal(t, laterFiles, f.files(w))

	fork, err := w.PlanFork(t.Context(), first.Commit, f.request(""))
	require.NoError(t, err)
	f.create(fork)
	assert.Equal(t, firstFiles, f.files(fork))
}

func TestWhatAFilterStripsFromACommittedFileComesBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("")
	f.save(w)
	f.sh(w.Path, `git config filter.strip.clean 'grep -v output'; git config filter.strip.smudge cat
		git config filter.zip.clean 'gzip -n'; git config filter.zip.smudge gunzip; printf '*.nb filter=strip\n*.z filter=zip\n' >.gitattributes
		printf 'code\noutput\n' >book.nb; echo whole >both-ways.z; git add .; git commit -qm book`)
	committed, files := f.save(w), f.files(w)
	assert.Equal(t, "book.nb", f.sh(f.repo, "git diff --name-only "+committed.Tree+" "+committed.Verbatim))
	f.sh(w.Path, `printf 'more code\nother output\n' >book.nb; echo other >both-ways.z; git commit -qam later`)
	laterFiles := f.files(w)

	undo, _ := f.rewind(w, committed)
	assert.Equal(t, files, f.files(w))
	f.rewind(w, undo)
	assert.Equal(t, laterFiles, f.files(w))
}

func TestARewindEndsWithItsContextBehindAStuckFilter(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`echo 'slow filter=slow' >.gitattributes; echo work >slow; mkfifo "$TOP/stuck"`)
	first := f.save(w)
	f.sh(w.Path, `rm slow; git config filter.slow.smudge "echo >'$TOP/stuck'; sleep 600"`)
	undo := f.save(w)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = os.ReadFile(f.dir + "/stuck")
	}()

	_, err := w.Rewind(ctx, undo, first)
	require.ErrorIs(t, err, context.Canceled)
	f.sh(w.Path, "git config --unset filter.slow.smudge")
	f.rewind(w, first)
	assert.Equal(t, "work", f.sh(w.Path, "cat slow"))
}

func TestARewindWritesNothingThroughALinkThatAppearsMidway(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`echo '.gitignore filter=link' >.gitattributes; git add .; git commit -qm attributes`)
	first := f.save(w)
	// Ignore rules go back first, so their filter stands in for a program that moves a folder in mid-rewind.
	f.sh(w.Path, `mkdir out "$TOP/moved"; echo later >out/file; echo theirs >"$TOP/moved/file"; echo more >>.gitignore
		git config filter.link.smudge "rm -r out; ln -s '$TOP/moved' out; cat"`)

	_, err := w.Rewind(t.Context(), f.save(w), first)
	require.NoError(t, err, "the second try finds the link")
	assert.Equal(t, "theirs", f.sh(w.Path, "test -L out; cat out/file"))
}

func TestARewindLeavesWhatNoCheckpointHolds(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`echo small >grown; echo old >now-ignored; echo file >now-folder; mkdir under nested; echo old >under/file; echo old >nested/file; ` + tooLarge + `shrunk`)
	first := f.save(w)
	assert.Equal(t, []string{"shrunk"}, first.LeftOut)
	f.sh(w.Path, tooLarge+`grown; `+tooLarge+`a.txt; echo small >shrunk; echo secret >.env; echo gone >later
		printf 'now-ignored\nunder\nnode_modules\n' >>.gitignore; echo new >now-ignored; rm -r under now-folder; echo ignored >under
		mkdir now-folder node_modules; echo ignored >now-folder/x.log; echo installed >node_modules/x
		cd nested; git init -q; echo new >file; git add .; git commit -qm own`)
	laterFiles := f.files(w)

	undo, kept := f.rewind(w, first)
	assert.Equal(t, []string{"a.txt", "grown", "nested"}, undo.LeftOut)
	assert.Subset(t, kept, []string{"a.txt", "grown", "nested", "now-folder", "now-ignored", "shrunk", "under/file"})
	now := f.files(w)
	assert.NotContains(t, now, "/later")
	for name, content := range laterFiles {
		if name != "/later" && name != "/.gitignore" && now[name] != content {
			t.Errorf("%s was changed", name)
		}
	}

	// By now node_modules is not ignored, and the checkpoint that undoes the rewind lacks it.
	f.rewind(w, undo)
	assert.True(t, assert.ObjectsAreEqual(laterFiles, f.files(w)), "the undo gives back every file")
}

func TestTooMuchToSaveIsRefusedBeforeAnyOfItIsStored(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(fmt.Sprintf("for n in $(seq %d); do dd if=/dev/null bs=1 seek=%d of=$n 2>/dev/null; done",
		api.MaxCheckpoint/api.MaxCheckpointFile+1, api.MaxCheckpointFile))
	before := f.contents(w.CommonDir)

	_, err := w.Save(t.Context())
	f.problem(err, "too_much_to_save")
	assert.Equal(t, before, f.contents(w.CommonDir))
}

func TestAFileWrittenAfterItWasSavedIsNotRewound(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("")
	first := f.save(w)
	f.sh(w.Path, "echo saved >a.txt; echo saved >src/b.txt")
	saved := f.save(w)
	f.sh(w.Path, "echo unsaved >a.txt; echo unsaved >new.txt")

	kept, err := w.Rewind(t.Context(), saved, first)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.txt", "new.txt"}, kept)
	assert.Equal(t, []string{" M a.txt", "?? new.txt"}, f.shortStatus(w))
}

func TestARewindIsRefusedInAHalfDoneMergeOrToALostCommit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session(`echo ours >a.txt; git commit -qam ours; cd "$REPO"; echo theirs >a.txt; git commit -qam theirs`)
	saved := f.save(w)
	f.problem(w.CheckRewind(t.Context(), strings.Repeat("1", 40)), "checkpoint_gone")
	for _, operation := range []string{"merge", "rebase"} {
		f.sh(w.Path, "! git "+operation+" main")
		assert.Contains(t, f.problem(w.CheckRewind(t.Context(), saved.Commit), "half_done").Detail, operation)
		assert.Contains(t, f.sh(f.repo, "git show "+f.save(w).Commit+":a.txt"), "<<<<<<<", "it can still be saved")
		f.sh(w.Path, "git "+operation+" --abort")
	}
}

func TestAnyTwoCheckpointsCanBeComparedEvenOnceTheFolderIsGone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo one >one; git add one; git commit -qm one")
	one := f.save(w)
	f.sh(w.Path, `(cd "$REPO"; echo theirs >theirs; git add .; git commit -qm theirs); git merge -q main; echo two >two`)
	two := f.save(w)
	f.sh(w.Path, "rm one")

	assert.Equal(t, []string{"deleted one"}, f.between(w, two, api.Saved{}))
	assert.Equal(t, []string{"added two"}, f.changed(w))
	require.NoError(t, os.RemoveAll(w.Path))
	assert.Equal(t, []string{"added one"}, f.between(w, api.Saved{}, one))
	assert.Equal(t, []string{"added one", "added two"}, f.between(w, api.Saved{}, two))
	assert.Equal(t, []string{"deleted theirs", "deleted two"}, f.between(w, two, one))
}

func TestAForkHasItsOriginsCommitsFilesAndBase(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo one >one; git add one; git commit -qm one; echo two >two; rm -r src; echo edit >>a.txt")
	saved, files, status := f.save(w), f.files(w), f.shortStatus(w)
	f.sh(w.Path, `git add -A; git commit -qm later; cd "$REPO"; git checkout -qb other; git commit -q --allow-empty -m moved`)

	fork, err := w.PlanFork(t.Context(), saved.Commit, f.request(""))
	require.NoError(t, err)
	f.create(fork)
	start, err := fork.SaveStart(t.Context())
	require.NoError(t, err)
	f.remove(w, force)
	f.sh(f.repo, "git reflog expire --expire=now --all; git gc -q --prune=now")

	assert.Equal(t, files, f.files(fork))
	assert.Equal(t, status, f.shortStatus(fork))
	assert.Equal(t, "main", fork.Base)
	assert.Equal(t, []string{"modified a.txt", "added one", "deleted src/b.txt", "added two"}, f.changed(fork))
	assert.Equal(t, start, f.save(fork))
}

func TestCheckpointsGoWithTheirSessionUnlessTheyAloneHoldWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	refs := func() string { return f.sh(f.repo, "git for-each-ref --format='%(refname)' refs/andon") }

	undone := f.session("")
	start := f.save(undone)
	f.sh(undone.Path, "echo work >work")
	undo, _ := f.rewind(undone, start)
	f.rewind(undone, undo)
	f.sh(undone.Path, "git add work; git commit -qm work")
	assert.Empty(t, f.remove(undone, plainly).KeptRefs)
	assert.Empty(t, refs())

	rewound := f.session("")
	start = f.save(rewound)
	f.sh(rewound.Path, "echo rewound >work")
	f.rewind(rewound, start)
	kept := f.remove(rewound, plainly).KeptRefs
	require.Len(t, kept, 1)
	assert.Equal(t, kept[0], refs())
	assert.Equal(t, "rewound", f.sh(f.repo, "git show "+kept[0]+":work"))

	blocked := f.session("")
	start = f.save(blocked)
	f.sh(blocked.Path, "echo blocked >work; echo more >other")
	undo, _ = f.rewind(blocked, start)
	f.sh(blocked.Path, tooLarge+"work")
	f.rewind(blocked, undo)
	kept = f.remove(blocked, force).KeptRefs
	require.Len(t, kept, 1, "an undo that could not put a file back")
	assert.Equal(t, "blocked", f.sh(f.repo, "git show "+kept[0]+":work"))

	for _, afterwards := range []string{"true", "git worktree prune"} {
		deleted := f.session("echo deleted >work")
		f.save(deleted)
		require.NoError(t, os.RemoveAll(deleted.Path))
		f.sh(f.repo, afterwards)
		kept = f.remove(deleted, plainly).KeptRefs
		require.Len(t, kept, 1, afterwards)
		assert.Equal(t, "deleted", f.sh(f.repo, "git show "+kept[0]+":work"))
	}
}
