package filesync

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// settleTime is longer than any file system's timestamp resolution. A file that changed less than
// settleTime ago could change again and keep its stamp, so its checksum is not cached.
const settleTime = 2 * time.Second

// stamp is the metadata that shows whether a file has changed, if its last change was more than
// settleTime ago. It is never sent to the other side, which has another clock.
type stamp struct {
	Inode                  uint64
	Size, Written, Changed int64
}

type cachedSum struct {
	Stamp stamp
	Sum   string
}

// sumCache holds the sums of files by name, so that unchanged files are not read again.
type sumCache map[string]cachedSum

// folder is one side's files. It never follows a link, and finds a file only by its exact name, even on a file
// system that ignores case.
type folder struct {
	ctx     context.Context
	root    *os.Root
	staging string // a path on the same file system, where a file is written before it is renamed into place

	lastSums, nextSums sumCache        // the sums from the last sync, which are only read, and the sums for the next sync
	real               map[string]bool // the names that have been checked to be real folders

	setAsides, parentsMade int // how many conflicts were set aside, and how many parent folders were created
}

func openFolder(ctx context.Context, dir, staging string, known sumCache) (*folder, error) {
	root, err := os.OpenRoot(dir)
	return &folder{ctx: ctx, root: root, staging: staging, lastSums: known, nextSums: make(sumCache, len(known)), real: map[string]bool{".": true}}, err
}

func (f *folder) close() { _ = f.root.Close() }

// list opens a real folder, and returns its sorted names.
func (f *folder) list(name string) (*os.File, []string, error) {
	dir, err := f.root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, nil, err
	}
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, nil, errors.Join(err, dir.Close())
	}
	slices.Sort(names)
	return dir, names, nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ENAMETOOLONG)
}

// unreadable returns the version to record for a file that could not be read because of err.
func unreadable(err error) entry {
	if isMissing(err) {
		return absent
	}
	return entry{Mode: kindUnreadable}
}

// plainMode drops the setuid, setgid, sticky and shared write bits, and keeps a file readable and writable by its
// owner.
func plainMode(mode uint32) uint32 { return kindFile | mode&0o755 | 0o600 }

// stat returns the version of a name in dir, without its sum. Pipes, sockets and devices count as absent.
func stat(dir *os.File, base string) (entry, stamp) {
	var st unix.Stat_t
	if err := unix.Fstatat(int(dir.Fd()), base, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return unreadable(err), stamp{}
	}
	now := stamp{Inode: st.Ino, Size: st.Size, Written: st.Mtim.Nano(), Changed: st.Ctim.Nano()}
	switch mode := uint32(st.Mode); mode & kindMask { //nolint:unconvert // Mode has a smaller type on macOS.
	case kindFolder:
		return entry{Mode: kindFolder}, now
	case kindLink:
		return entry{Mode: kindLink, Size: st.Size}, now
	case kindFile:
		return entry{Mode: plainMode(mode), Size: st.Size}, now
	}
	return absent, now
}

// version returns the version of a name in dir, with its sum.
func (f *folder) version(dir *os.File, name string) entry {
	e, now := stat(dir, path.Base(name))
	return f.withSum(name, e, now)
}

// withSum adds the sum to a version, from the cache if the stamp is unchanged.
func (f *folder) withSum(name string, e entry, now stamp) entry {
	switch {
	case e.kind() == kindFolder:
		f.real[name] = true
		return e
	case e.kind() == kindUnreadable, e == absent:
		return e
	case e.Size > defaultQuota:
		return entry{Mode: kindUnreadable, Size: e.Size}
	}
	if m := f.lastSums[name]; m.Stamp == now {
		f.nextSums[name] = m
		e.Sum = m.Sum
		return e
	}
	settled := time.Since(time.Unix(0, now.Changed)) > settleTime
	content, err := f.open(name, e.kind())
	if err != nil {
		return unreadable(err)
	}
	defer content.Close()
	sum := sha256.New()
	e.Size, err = io.Copy(sum, io.LimitReader(content, e.Size))
	if err != nil {
		return unreadable(err)
	}
	e.Sum = string(sum.Sum(nil))
	if settled {
		f.nextSums[name] = cachedSum{now, e.Sum}
	}
	return e
}

// open returns a file's content, or a link's target.
func (f *folder) open(name string, kind uint32) (io.ReadCloser, error) {
	if kind == kindLink {
		target, err := f.root.Readlink(name)
		return io.NopCloser(strings.NewReader(target)), err
	}
	return f.root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0) // Do not block if a pipe has replaced the file.
}

// lookUp adds the named files to found, whether or not they are ignored.
func (f *folder) lookUp(names []string, found table) {
	byFolder := map[string][]string{}
	for _, name := range names {
		if isSafe(name) && found[name] == absent {
			byFolder[path.Dir(name)] = append(byFolder[path.Dir(name)], name)
		}
	}
	for parent, names := range byFolder {
		dir, present, err := f.listReal(parent)
		for _, name := range names {
			if err != nil {
				found.set(name, unreadable(err))
			} else if _, has := slices.BinarySearch(present, path.Base(name)); has {
				found.set(name, f.version(dir, name))
			}
		}
		if err == nil {
			_ = dir.Close()
		}
	}
}

func (f *folder) listReal(name string) (*os.File, []string, error) {
	if err := f.requireReal(name); err != nil {
		return nil, nil, err
	}
	return f.list(name)
}

// requireReal checks that name is a folder, and that its path contains no link.
func (f *folder) requireReal(name string) error {
	if f.real[name] {
		return nil
	}
	dir, present, err := f.listReal(path.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	if _, has := slices.BinarySearch(present, path.Base(name)); !has {
		return fs.ErrNotExist
	}
	switch e, _ := stat(dir, path.Base(name)); e.kind() {
	case kindFolder:
		f.real[name] = true
		return nil
	case kindUnreadable:
		return fs.ErrPermission
	}
	return unix.ENOTDIR
}
