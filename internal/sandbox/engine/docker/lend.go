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

// lend gives a file with the guest for an engine to mount, which is far quicker than a copy, and lets
// containers share its memory. It is a link in the box's folder, so an upgrade does not take it away.
// It is empty where a mount could not work.
func lend(host string, b engine.Box) string {
	_, err := os.Stat("/sys/fs/selinux/enforce") // A container may not run our files there.
	if b.Guest == "" || !strings.HasPrefix(host, "unix://") || err == nil {
		return ""
	}
	lent := filepath.Join(b.Folder, "andon")
	if linkGuest(b, lent) != nil || unix.Access(lent, unix.X_OK) != nil {
		return ""
	}
	return lent
}

func linkGuest(b engine.Box, link string) error {
	guest, err := filepath.EvalSymlinks(b.Guest)
	if err != nil {
		return err
	}
	info, err := os.Stat(guest)
	if err := errors.Join(err, os.MkdirAll(b.Folder, 0o700), os.RemoveAll(link)); err != nil {
		return err
	}
	if info.Mode()&0o555 == 0o555 && os.Link(guest, link) == nil {
		return nil
	}
	// It is on another disk, is not ours to link to, or is not for every user to run.
	copies := filepath.Join(b.Cache, "guests")
	cached := filepath.Join(copies, fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano()))
	if err := os.Link(cached, link); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Each box has a link of its own, so older copies can go.
	if err := errors.Join(os.RemoveAll(copies), os.MkdirAll(copies, 0o700)); err != nil {
		return err
	}
	if err := copyProgram(guest, link); err != nil {
		return err
	}
	_ = os.Link(link, cached) // Another start may have been quicker.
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
	defer pending.Cleanup() //nolint:errcheck // the box's folder goes in the end
	if _, err := io.Copy(pending.File, source); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
