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

	"github.com/gofrs/flock"

	"github.com/andon/andon/api"
)

// superblockEnd is the offset at which the superblock of an ext4 file system ends.
const superblockEnd = 2048

// image is a folder that deploy/guest-image built. No machine writes to it.
type image string

func (i image) kernel() string { return filepath.Join(string(i), "vmlinux") }
func (i image) initrd() string { return filepath.Join(string(i), "initrd") }
func (i image) root() string   { return filepath.Join(string(i), "root.ext4") }

func (i image) check() error {
	const hint = "make one with deploy/guest-image, and give its folder's full path"
	if !filepath.IsAbs(string(i)) {
		return api.Failure(codeMicroVM, "%q is not a guest image", string(i)).WithHint("%s", hint)
	}
	for _, path := range []string{i.kernel(), i.initrd(), i.root()} {
		info, err := os.Stat(path)
		if err != nil {
			return api.Failure(codeMicroVM, "%s is not a guest image: %w", i, err).WithHint("%s", hint)
		}
		if !info.Mode().IsRegular() || info.Size() == 0 {
			return api.Failure(codeMicroVM, "%s is not a guest image: %s is empty, or not a file", i, filepath.Base(path)).WithHint("%s", hint)
		}
	}
	return nil
}

// makeDisk creates the disk that a machine writes to, unless it exists. The file is sparse, so it takes space only
// as it fills.
func makeDisk(ctx context.Context, path string, gib int) error {
	if exists(path) {
		return nil
	}
	// A new file reads as zeros, so mke2fs need not write any.
	return format(ctx, path, int64(gib)<<30, "-L", diskLabel, "-m", "1", "-O", "sparse_super2", "-E", "lazy_itable_init=1,lazy_journal_init=1,nodiscard,num_backup_sb=0")
}

// guestDisk returns the path of a cached disk that holds the guest program as /andon. All machines share it.
func guestDisk(ctx context.Context, guest, cache string) (string, error) {
	program, err := os.Open(guest)
	if err != nil {
		return "", api.Failure(codeMicroVM, "can't read the guest: %w", err).WithHint("check guest under [runtimes.microvm]")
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
	if touch(disk) {
		return disk, nil
	}
	makeRoom(cache, "guest-*")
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

// format creates a file with an ext4 file system. The file appears only when it is complete.
func format(ctx context.Context, path string, size int64, options ...string) error {
	mke2fs, err := findMke2fs()
	if err != nil {
		return err
	}
	partial := path + ".partial"
	_ = os.Remove(partial) // The mke2fs of a start that was killed may still be writing to the old file.
	defer os.Remove(partial)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(partial, nil, 0o600), os.Truncate(partial, size)); err != nil {
		return err
	}
	arguments := slices.Concat([]string{"-q", "-F", "-t", "ext4", "-b", "4096"}, options, []string{partial})
	if output, err := exec.CommandContext(ctx, mke2fs, arguments...).CombinedOutput(); err != nil {
		return api.Failure(codeMicroVM, "can't make a disk for the virtual machine: %w: %s", err, lastLines(output)).WithHint("check that %s has room", filepath.Dir(path))
	}
	return os.Rename(partial, path)
}

// systemMke2fs is tried before the PATH. mke2fs does not need root, but its folder may be only on root's PATH.
var systemMke2fs = "/sbin/mke2fs"

func findMke2fs() (string, error) {
	if path, err := exec.LookPath(systemMke2fs); err == nil {
		return path, nil
	}
	return findProgram("mke2fs", "install e2fsprogs")
}
