//go:build heavy

package git_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
)

// mountSmallDisk puts a file system of 4 MiB at a folder, with the folder's files on it.
func (f *fixture) mountSmallDisk(dir string) {
	f.Helper()
	f.sh(f.dir, fmt.Sprintf("mkdir -p %[1]s; mv %[1]s unmounted; mkdir %[1]s", dir))
	require.NoError(f, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=4m"), "this test needs root")
	f.Cleanup(func() { assert.NoError(f, unix.Unmount(dir, unix.MNT_DETACH)) })
	f.sh(f.dir, fmt.Sprintf("cp -a unmounted/. %s; rm -r unmounted", dir))
}

// fillDisk writes a file that leaves only so many KiB free.
func (f *fixture) fillDisk(file string, freeKiB int) {
	f.Helper()
	require.NoError(f, os.RemoveAll(file))
	var disk unix.Statfs_t
	require.NoError(f, unix.Statfs(filepath.Dir(file), &disk))
	require.NoError(f, os.WriteFile(file, make([]byte, max(0, int(disk.Bavail)*int(disk.Bsize)-freeKiB<<10)), 0o600))
}

const largeWork = "for name in a.txt src/b.txt new; do yes $name | head -c 100000 >$name; done"

func TestARewindOnAFullDiskIsAllOrNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.mountSmallDisk(f.dir + "/data")
	w := f.session(largeWork)
	first, firstFiles := f.save(w), f.files(w)
	f.sh(w.Path, "echo small | tee a.txt src/b.txt >later; rm new")
	undo, files := f.save(w), f.files(w)

	for free := 0; ; free += 24 {
		require.Less(t, free, 1000)
		f.fillDisk(f.dir+"/data/filler", free)
		if _, err := w.Rewind(t.Context(), undo, first); err == nil {
			break
		} else if free > 100 {
			f.problem(err, "disk_full")
		}
		require.True(t, assert.ObjectsAreEqual(files, f.files(w)), "files changed with %d KiB free", free)
	}
	assert.True(t, assert.ObjectsAreEqual(firstFiles, f.files(w)), "the rewind succeeded with other files")
}

func TestALandingOnAFullDiskIsAllOrNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.mountSmallDisk(f.repo)
	w := f.session(largeWork)
	const state = checkoutState + "; cksum a.txt src/b.txt"
	f.sh(f.repo, "echo filler >>.git/info/exclude; touch filler")
	before := f.sh(f.repo, state)

	for free := 0; ; free += 12 {
		require.Less(t, free, 1000)
		f.fillDisk(f.repo+"/filler", free)
		l := landingOf(w, api.Squash)
		c, err := f.candidate(l)
		if err == nil {
			err = l.Move(t.Context(), c)
		}
		f.sh(f.repo, ": >filler")
		require.NoError(t, l.Clear(t.Context()))
		if err == nil {
			break
		}
		require.Equal(t, before, f.sh(f.repo, state), "with %d KiB free: %v", free, err)
		if free > 100 {
			require.ErrorContains(t, err, "disk space")
		}
	}
	assert.Equal(t, f.sh(w.Path, "cksum a.txt src/b.txt new"), f.sh(f.repo, "git status -s; cksum a.txt src/b.txt new; find .git -name 'tmp_obj*'"))
}

func TestRemovalWorksOnAFullDataDisk(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.mountSmallDisk(f.dir + "/data")
	w := f.session("echo precious >a.txt; echo log >run.log")
	f.fillDisk(f.dir+"/data/filler", 0)

	assert.Equal(t, "precious", f.muchLater(f.remove(w, force), "git show $REF:a.txt"))
}

func TestAForcedRemovalThatCannotSaveTheWorkRemovesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.mountSmallDisk(f.repo)
	w := f.session("echo precious >a.txt; echo log >run.log; head -c 50000 /dev/urandom >random")
	files := f.files(w)

	for free := 0; ; free += 8 {
		require.Less(t, free, 1000)
		f.fillDisk(f.repo+"/filler", free)
		removal, err := w.Remove(t.Context(), force, f.trash)
		if err == nil {
			assert.Equal(t, "precious", f.sh(f.repo, "git show "+removal.TrashRef+":a.txt; find .git -name 'tmp_obj*'"))
			break
		}
		require.True(t, assert.ObjectsAreEqual(files, f.files(w)), "files changed with %d KiB free: %v", free, err)
	}
}
