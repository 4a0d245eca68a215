//go:build heavy

package checkpoint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/checkpoint"
	"github.com/andon/andon/internal/git/gittest"
	"github.com/andon/andon/internal/git/remove"
)

// mountSmallDisk puts a file system of 4 MiB at a folder, with the folder's files on it.
func mountSmallDisk(f *gittest.Fixture, dir string) {
	f.Helper()
	f.Sh(f.Dir, fmt.Sprintf("mkdir -p %[1]s; mv %[1]s unmounted; mkdir %[1]s", dir))
	require.NoError(f, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=4m"), "this test needs root")
	f.Cleanup(func() { assert.NoError(f, unix.Unmount(dir, unix.MNT_DETACH)) })
	f.Sh(f.Dir, fmt.Sprintf("cp -a unmounted/. %s; rm -r unmounted", dir))
}

// fillDisk writes a file that leaves only freeKiB free on its disk.
func fillDisk(f *gittest.Fixture, file string, freeKiB int) {
	f.Helper()
	require.NoError(f, os.RemoveAll(file))
	var disk unix.Statfs_t
	require.NoError(f, unix.Statfs(filepath.Dir(file), &disk))
	require.NoError(f, os.WriteFile(file, make([]byte, max(0, int(disk.Bavail)*int(disk.Bsize)-freeKiB<<10)), 0o600))
}

const largeWork = "for name in a.txt src/b.txt new; do yes $name | head -c 100000 >$name; done"

func TestARewindOnAFullDiskIsAllOrNothing(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	mountSmallDisk(f, f.Dir+"/data")
	w := f.Session(largeWork)
	first := f.Save(w)
	firstFiles := readFiles(f, w)
	f.Sh(w.Path, "echo small | tee a.txt src/b.txt >later; rm new")
	undo := f.Save(w)
	files := readFiles(f, w)

	for free := 0; ; free += 24 {
		require.Less(t, free, 1000)
		fillDisk(f, f.Dir+"/data/filler", free)
		if _, err := checkpoint.Rewind(t.Context(), w, undo, first); err == nil {
			break
		} else if free > 100 {
			f.Problem(err, "disk_full")
		}
		require.True(t, assert.ObjectsAreEqual(files, readFiles(f, w)), "files changed with %d KiB free", free)
	}
	assert.True(t, assert.ObjectsAreEqual(firstFiles, readFiles(f, w)), "the rewind succeeded with other files")
}

func TestALandingOnAFullDiskIsAllOrNothing(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	mountSmallDisk(f, f.Repo)
	w := f.Session(largeWork)
	const state = checkoutState + "; cksum a.txt src/b.txt"
	f.Sh(f.Repo, "echo filler >>.git/info/exclude; touch filler")
	before := f.Sh(f.Repo, state)

	for free := 0; ; free += 12 {
		require.Less(t, free, 1000)
		fillDisk(f, f.Repo+"/filler", free)
		l := gittest.LandingOf(w, api.Squash)
		c, err := f.Candidate(l)
		if err == nil {
			err = l.Move(t.Context(), c)
		}
		f.Sh(f.Repo, ": >filler")
		require.NoError(t, l.Clear(t.Context()))
		if err == nil {
			break
		}
		require.Equal(t, before, f.Sh(f.Repo, state), "with %d KiB free: %v", free, err)
		if free > 100 {
			require.ErrorContains(t, err, "disk space")
		}
	}
	assert.Equal(t, f.Sh(w.Path, "cksum a.txt src/b.txt new"), f.Sh(f.Repo, "git status -s; cksum a.txt src/b.txt new; find .git -name 'tmp_obj*'"))
}

func TestRemovalWorksOnAFullDataDisk(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	mountSmallDisk(f, f.Dir+"/data")
	w := f.Session("echo precious >a.txt; echo log >run.log")
	fillDisk(f, f.Dir+"/data/filler", 0)

	assert.Equal(t, "precious", f.AfterExpiry(f.Remove(w, gittest.Force), "git show $REF:a.txt"))
}

func TestAForcedRemovalThatCannotSaveTheWorkRemovesNothing(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	mountSmallDisk(f, f.Repo)
	w := f.Session("echo precious >a.txt; echo log >run.log; head -c 50000 /dev/urandom >random")
	files := readFiles(f, w)

	for free := 0; ; free += 8 {
		require.Less(t, free, 1000)
		fillDisk(f, f.Repo+"/filler", free)
		removal, err := remove.Worktree(t.Context(), w, gittest.Force, f.Trash)
		if err == nil {
			assert.Equal(t, "precious", f.Sh(f.Repo, "git show "+removal.TrashRef+":a.txt; find .git -name 'tmp_obj*'"))
			break
		}
		require.True(t, assert.ObjectsAreEqual(files, readFiles(f, w)), "files changed with %d KiB free: %v", free, err)
	}
}
