package microvm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/guest"
)

const (
	hostname = "andon"
	cgroups  = "/sys/fs/cgroup"
	// diskOptions write a file's data together with its size, every second. A machine that is killed then loses its
	// last second or two, but is not left with empty files.
	diskOptions = "nodelalloc,commit=1,noinit_itable"
)

// enterRoot builds the file system that programs see: the image, with the machine's disk as a writable overlay.
func enterRoot() error {
	const safe = unix.MS_NOSUID | unix.MS_NODEV
	if err := mountLabelled(imageLabel, "/image", unix.MS_RDONLY, ""); err != nil {
		return fmt.Errorf("the image's root.ext4: %w", err)
	}
	if err := mountLabelled(diskLabel, "/disk", safe|unix.MS_NOATIME, diskOptions); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll("/disk/changes", 0o755), os.MkdirAll("/disk/work", 0o755), os.MkdirAll("/disk/box", 0o755)); err != nil {
		return err
	}
	if err := mount("overlay", "/root", "overlay", safe, "lowerdir=/image,upperdir=/disk/changes,workdir=/disk/work"); err != nil {
		return err
	}
	return errors.Join(
		os.Chown("/disk/box", user, user),
		mount("/disk/box", "/root"+engine.Root, "", unix.MS_BIND, ""),
		mount("/guest", "/root/run/guest", "", unix.MS_MOVE, ""),
		mount("/dev", "/root/dev", "", unix.MS_MOVE, ""),
		// pivot_root does not work from an initrd.
		os.Chdir("/root"), mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."),

		mount("proc", "/proc", "proc", safe, ""),
		mount("sysfs", "/sys", "sysfs", safe, ""),
		mount("cgroup2", cgroups, "cgroup2", safe, ""),
		mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID, "mode=620,ptmxmode=666"),
		mount("tmpfs", "/dev/shm", "tmpfs", safe, ""),
		os.Symlink("/proc/self/fd", "/dev/fd"),
		os.Symlink("fd/0", "/dev/stdin"), os.Symlink("fd/1", "/dev/stdout"), os.Symlink("fd/2", "/dev/stderr"),
		os.MkdirAll("/tmp", 0o755), unix.Chmod("/tmp", 0o1777),

		write("/proc/sys/vm/dirty_expire_centisecs", "100"),
		write("/proc/sys/vm/dirty_writeback_centisecs", "100"),
	)
}

func mountLabelled(label, target string, flags uintptr, options string) error {
	const labelOffset = 1024 + 120 // the superblock's offset, plus the label's within it
	devices, _ := filepath.Glob("/dev/vd?")
	for _, path := range devices {
		device, err := os.Open(path)
		if err != nil {
			return err
		}
		found := make([]byte, 16)
		_, _ = device.ReadAt(found, labelOffset) // A device that is too short has no label.
		device.Close()
		if unix.ByteSliceToString(found) == label {
			return mount(path, target, "ext4", flags, options)
		}
	}
	return fmt.Errorf("no disk has the label %s", label)
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return fmt.Errorf("mount %s on %s: %w", source, target, err)
	}
	return nil
}

// writeEtc writes the files that a container engine would: the host names, the name server and the user.
func writeEtc(n *network) error {
	resolver := ""
	if n != nil {
		resolver = fmt.Sprintf("nameserver %s\n", n.DNS)
	}
	return errors.Join(
		unix.Sethostname([]byte(hostname)),
		os.MkdirAll("/etc", 0o755),
		replace("/etc/hosts", "127.0.0.1 localhost "+hostname+"\n::1 localhost\n"),
		replace("/etc/resolv.conf", resolver),
		addAccount("/etc/passwd", fmt.Sprintf("andon:x:%d:%[1]d::%s:/bin/sh", user, guest.HomeDir)),
		addAccount("/etc/group", fmt.Sprintf("andon:x:%d:", user)),
	)
}

// replace writes a file, without following a symlink at its path.
func replace(path, text string) error { return errors.Join(os.RemoveAll(path), write(path, text)) }

// addAccount adds a line to a list of users or groups, unless the image already has one for the guest's id.
func addAccount(path, line string) error {
	list, _ := os.ReadFile(path) // The image may have none.
	if regexp.MustCompile(fmt.Sprintf(`(?m)^[^:]*:[^:]*:%d:`, user)).Match(list) {
		return nil
	}
	return replace(path, line+"\n"+string(list))
}
