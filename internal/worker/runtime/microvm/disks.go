package microvm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// keptGuests is how many guests' disks the cache holds. A running machine keeps its own open.
const keptGuests = 3

// image is a folder that deploy/guest-image made. No machine writes to it.
type image string

func (i image) kernel() string { return filepath.Join(string(i), "vmlinux") }
func (i image) initrd() string { return filepath.Join(string(i), "initrd") }
func (i image) root() string   { return filepath.Join(string(i), "root.ext4") }

func (i image) check() error {
	const nextStep = "make one with deploy/guest-image, and give its folder's full path"
	if !filepath.IsAbs(string(i)) {
		return fmt.Errorf("%q is not a guest image\n%s", string(i), nextStep)
	}
	for _, path := range []string{i.kernel(), i.initrd(), i.root()} {
		if info, err := os.Stat(path); err != nil {
			return fmt.Errorf("%s is not a guest image: %w\n%s", i, err, nextStep)
		} else if !info.Mode().IsRegular() || info.Size() == 0 {
			return fmt.Errorf("%s is not a guest image: %s is empty, or no file\n%s", i, filepath.Base(path), nextStep)
		}
	}
	return nil
}

// makeDisk makes the disk that a machine writes to, unless it has one. It takes room only as it fills.
func makeDisk(ctx context.Context, path string, gib int) error {
	if exists(path) {
		return nil
	}
	// A new file reads as zeros, so none need be written.
	return format(ctx, path, int64(gib)<<30, "-L", diskLabel, "-m", "1", "-O", "sparse_super2", "-E", "lazy_itable_init=1,lazy_journal_init=1,nodiscard,num_backup_sb=0")
}

// guestDisk gives a disk that holds the program guest, as /andon. All machines share it.
func guestDisk(ctx context.Context, guest, cache string) (string, error) {
	program, err := os.Open(guest)
	if err != nil {
		return "", fmt.Errorf("can't read the guest: %w\ncheck guest under [runtimes.microvm]", err)
	}
	defer program.Close()
	info, err := program.Stat()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(cache, "lock"))
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return "", err
	}
	defer lock.Close()

	version := sha256.Sum256(fmt.Append(nil, guest, info.Size(), info.ModTime().UnixNano()))
	disk := filepath.Join(cache, fmt.Sprintf("guest-%.8x.ext4", version))
	if os.Chtimes(disk, time.Time{}, time.Now()) == nil {
		return disk, nil
	}
	dropOldGuests(cache)
	contents := filepath.Join(cache, "contents")
	defer os.RemoveAll(contents)
	if err := copyProgram(program, filepath.Join(contents, "andon")); err != nil {
		return "", err
	}
	return disk, format(ctx, disk, info.Size()+8<<20, "-L", guestLabel, "-m", "0", "-N", "16", "-O", "^has_journal,^resize_inode", "-d", contents)
}

func copyProgram(program io.Reader, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, program)
	return errors.Join(err, file.Chmod(0o755), file.Close())
}

// dropOldGuests makes room for one more, by removing those that were used longest ago.
func dropOldGuests(cache string) {
	entries, _ := os.ReadDir(cache)
	var disks []os.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		if isGuest, _ := filepath.Match("guest-*", entry.Name()); isGuest && err == nil {
			disks = append(disks, info)
		}
	}
	slices.SortFunc(disks, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, disk := range disks[min(len(disks), keptGuests-1):] {
		_ = os.Remove(filepath.Join(cache, disk.Name())) // It only takes room.
	}
}

// format makes a file that holds a file system. It appears whole, or not at all.
func format(ctx context.Context, path string, size int64, options ...string) error {
	mke2fs, err := findMke2fs()
	if err != nil {
		return err
	}
	partial := path + ".partial"
	_ = os.Remove(partial) // The mke2fs of a starter that was killed may still be writing to it.
	defer os.Remove(partial)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(partial, nil, 0o600), os.Truncate(partial, size)); err != nil {
		return err
	}
	arguments := slices.Concat([]string{"-q", "-F", "-t", "ext4", "-b", "4096"}, options, []string{partial})
	if output, err := exec.CommandContext(ctx, mke2fs, arguments...).CombinedOutput(); err != nil {
		return fmt.Errorf("can't make a disk for the virtual machine: %w: %s\ncheck that %s has room", err, lastLines(output), filepath.Dir(path))
	}
	return os.Rename(partial, path)
}

func findMke2fs() (string, error) {
	// It needs no root, though only root's PATH may have it.
	if path, err := exec.LookPath("/sbin/mke2fs"); err == nil {
		return path, nil
	}
	return findProgram("mke2fs", "install e2fsprogs")
}
