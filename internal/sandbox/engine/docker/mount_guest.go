package docker

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/sandbox/engine"
)

// guestToMount returns a file with the guest program for the engine to mount, or "" if a mount could not work.
// Mounting is much faster than copying, and lets containers share the program's memory. The file is a hard link in
// the sandbox's folder, so that an upgrade does not remove it.
func guestToMount(host string, sb engine.Sandbox) string {
	_, err := os.Stat("/sys/fs/selinux/enforce") // With SELinux, a container may not run this machine's files.
	if sb.Guest == "" || !strings.HasPrefix(host, "unix://") || err == nil {
		return ""
	}
	mountedGuest := filepath.Join(sb.Folder, "andon")
	if err := linkGuest(sb, mountedGuest); err != nil {
		return ""
	}
	if err := unix.Access(mountedGuest, unix.X_OK); err != nil {
		return ""
	}
	return mountedGuest
}

func linkGuest(sb engine.Sandbox, link string) error {
	guest, err := filepath.EvalSymlinks(sb.Guest)
	if err != nil {
		return err
	}
	info, err := os.Stat(guest)
	if err := errors.Join(err, os.MkdirAll(sb.Folder, 0o700), os.RemoveAll(link)); err != nil {
		return err
	}
	if info.Mode()&0o555 == 0o555 {
		if err := os.Link(guest, link); err == nil {
			return nil
		}
	}
	// The program is on another disk, can't be linked by this user, or can't be run by every user. Use a cached copy.
	copies := filepath.Join(sb.Cache, "guests")
	cached := filepath.Join(copies, fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano()))
	if err := os.Link(cached, link); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Each sandbox has its own link, so older copies can be deleted.
	if err := errors.Join(os.RemoveAll(copies), os.MkdirAll(copies, 0o700)); err != nil {
		return err
	}
	if err := copyProgram(guest, link); err != nil {
		return err
	}
	_ = os.Link(link, cached) // Another start may have cached it first.
	return nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	pending, err := renameio.NewPendingFile(to, renameio.WithTempDir(filepath.Dir(to)), renameio.WithStaticPermissions(0o555))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // a leftover file is deleted with the sandbox's folder
	if _, err := io.Copy(pending.File, source); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
