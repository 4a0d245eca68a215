package diff_test

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/diff"
	"github.com/andon/andon/internal/git/gittest"
	"github.com/andon/andon/internal/git/remove"
)

func TestWatchingWritesNothingToTheRepositoryOrTheWorktree(t *testing.T) {
	t.Parallel()
	for _, withSubmodule := range []bool{false, true} {
		f := gittest.New(t)
		if withSubmodule {
			f.AddSubmodule()
		}
		w := f.Session(`git submodule -q update --init; echo edit >>a.txt; echo new >new.txt; find . -name '*.txt' -exec touch -t 202001010000 {} +
			touch "$(git rev-parse --git-path index.lock)"`)
		before := f.Contents(f.Repo, w.Path)

		assert.Equal(t, []string{" M a.txt", "?? new.txt"}, f.ShortStatus(w))
		assert.Equal(t, []string{"modified a.txt", "added new.txt"}, f.Changed(w))

		assert.Equal(t, before, f.Contents(f.Repo, w.Path))
	}
}

func TestEveryDiffAgreesWithGitAddAll(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	for _, step := range []string{
		"echo one >a.txt", "echo two >a.txt", "git show HEAD:a.txt >a.txt",
		"mkdir deps; echo dep >deps/x", "echo deps >>.gitignore", "git show HEAD:.gitignore >.gitignore", "rm -r deps",
		"mkdir build; echo 1 >build/kept; git add -f build", "rm -r build", "mkdir build; echo 2 >build/kept",
		"rm a.txt", "mkdir a.txt; echo in >a.txt/in", "rm -r a.txt; git show HEAD:a.txt >a.txt",
		"mv src real; ln -s real src", "rm src; mv real src", "mv src real; echo file >src", "rm src; mv real src",
		"mv a.txt moved.txt; git add -N moved.txt", "mv moved.txt a.txt", "git reset -q", "git rm -q --cached a.txt",
		"git add .; git commit -qm all --allow-empty", "chmod +x a.txt", "git stash -q", "git stash pop -q",
		"git init -q nested; git -C nested commit -qm one --allow-empty", "git -C nested commit -qm two --allow-empty", "rm -rf nested",
		"echo gone >x; git add x; git reset -q; git gc -q --prune=now", "echo more >>x",
	} {
		f.Sh(w.Path, step)
		want := f.Sh(w.Path, `cp -p "$(git rev-parse --git-path index)" "$TOP/index"; export GIT_INDEX_FILE="$TOP/index"; git add -A; git write-tree`)
		require.Equal(t, want, f.Diff(w, "").Tree, step)
	}
}

func TestUnchangedFilesAreNotReadAgain(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session(`echo new >new.txt; echo edit >>a.txt; touch -t 202001010000 *.txt src/*.txt`)
	// git runs a clean filter on each file that it reads.
	f.Sh(f.Repo, `echo '*.txt filter=spy' >.git/info/attributes; git config filter.spy.clean "echo %f >>$TOP/read; cat"`)
	f.Changed(w)
	require.Contains(t, f.Sh(f.Dir, "cat read; : >read"), "new.txt")

	f.ShortStatus(w)
	f.Changed(w)
	f.Sh(w.Path, "echo other >other.md")

	assert.Contains(t, f.Changed(w), "added other.md")
	assert.Empty(t, f.Sh(f.Dir, "cat read"))
}

func TestOldVersionsOfFilesDoNotPileUp(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	for range 14 {
		f.Sh(w.Path, "head -c 4000000 /dev/urandom >blob")
		require.Equal(t, []string{"added blob"}, f.Changed(w))
		kib, err := strconv.Atoi(f.Sh(w.Scratch, "du -sk . | cut -f1"))
		require.NoError(t, err)
		require.Less(t, kib, 42<<10)
	}
}

func TestWatchingWorksInEveryStateOfGit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script          string
		status, changed []string
	}{
		"mid-rebase":       {gittest.Conflict + "! git rebase main", []string{"UU a.txt"}, []string{"modified a.txt"}},
		"mid-merge":        {gittest.Conflict + "! git merge main", []string{"UU a.txt"}, []string{"modified a.txt"}},
		"conflict deleted": {gittest.Conflict + "! git merge main; rm a.txt", []string{"UU a.txt"}, []string{"deleted a.txt"}},
		"staged rename":    {"git mv a.txt c.txt", []string{"R  a.txt -> c.txt"}, []string{"renamed c.txt"}},
		"hidden edits": {
			"git update-index --assume-unchanged a.txt src/b.txt; git update-index --skip-worktree src/b.txt; echo 1 | tee a.txt >src/b.txt",
			[]string{" M a.txt", " M src/b.txt"}, []string{"modified a.txt", "modified src/b.txt"},
		},
		"sparse checkout": {"git sparse-checkout set --sparse-index docs; mkdir far; echo new >far/new", []string{"?? far/new"}, []string{"added far/new"}},
		"split index":     {"git update-index --split-index; echo edit >a.txt; git add .", []string{"M  a.txt"}, []string{"modified a.txt"}},
		"nested repositories": {
			"git init -q empty; touch empty/x; git init -q full; git -C full commit -qm one --allow-empty; echo z >z",
			[]string{"?? empty/", "?? full/", "?? z"}, []string{"added full", "added z"},
		},
		"pipes": {"mkfifo pipe; rm a.txt; mkfifo a.txt", []string{" M a.txt"}, []string{"deleted a.txt"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			w := f.Session(c.script)
			assert.Equal(t, c.status, f.ShortStatus(w))
			assert.Equal(t, c.changed, f.Changed(w))
			assert.Equal(t, f.Sh(w.Path, "git branch --show-current"), f.Status(w).Worktree.Branch)
			f.RequireEachFileOpens(w)
		})
	}
}

func TestUnreadableFilesStopNoDiffAndAreNotLost(t *testing.T) {
	t.Parallel()
	if gittest.ReranWithoutRoot(t) {
		return
	}
	f := gittest.New(t)
	w := f.Session(`echo new >new.txt; echo secret >secret; echo edit >a.txt; mkdir closed; echo in >closed/in; echo edit >src/b.txt
		mkdir -p build/cache; touch build/cache/x; chmod 555 build/cache build; chmod 0 secret a.txt closed src`)

	assert.Contains(t, f.Changed(w), "added new.txt")
	assert.Contains(t, f.RefusedRemoval(w, gittest.NoOptions, api.CodeUnsavedWork), "a.txt, closed, secret, src")
	removal := f.Remove(w, gittest.Force)

	f.RequireNoTrace(w)
	assert.Equal(t, "secret\nedit\nin\nedit", f.Sh(removal.TrashDir, "chmod -R u+rX kept; cd kept/files; cat secret a.txt closed/in src/b.txt"))
	require.NoError(t, remove.SweepTrash(f.Trash, time.Now().AddDate(0, 0, 15)))
	assert.Equal(t, "kept", f.Sh(removal.TrashDir, "ls"))
}

func TestConcurrentReadsAndABusyAgentDoNotDisturbEachOther(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var group errgroup.Group
	for _, read := range []func() error{
		func() error { _, err := diff.Status(t.Context(), w); return err },
		func() error { _, err := diff.Current(t.Context(), w, ""); return err },
		func() error { _, err := diff.Totals(t.Context(), w); return err },
		func() error {
			short, cancel := context.WithTimeout(t.Context(), 15*time.Millisecond)
			defer cancel()
			_, _ = diff.Current(short, w, "")
			return nil
		},
		func() error {
			for i := range 20 {
				if err := os.WriteFile(fmt.Sprintf("%s/tmp%d", w.Path, i), make([]byte, 64<<10), 0o644); err != nil {
					return err
				}
				_ = os.Remove(fmt.Sprintf("%s/tmp%d", w.Path, (i+10)%20))
			}
			return nil
		},
	} {
		group.Go(func() (err error) {
			for err == nil && ctx.Err() == nil {
				err = read()
			}
			return err
		})
	}

	f.Sh(w.Path, `for i in $(seq 60); do echo $i >>a.txt; git add a.txt; git commit -qm $i; done`)
	stop()

	require.NoError(t, group.Wait())
	f.Sh(w.Path, "rm -f tmp*")
	assert.Equal(t, api.Changes{Files: 1, Additions: 60}, f.Diff(w, "").Changes)
}

func BenchmarkChangesWhenNothingChanged(b *testing.B) {
	f := gittest.New(b)
	w := f.Session(`head -c 50000000 /dev/zero | tr '\0' x >huge.txt; for i in $(seq 5000); do echo $i >f$i; done`)
	f.Changed(w)
	for b.Loop() {
		_, err := diff.Totals(b.Context(), w)
		require.NoError(b, err)
	}
}
