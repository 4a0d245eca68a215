package land

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// checkoutBackup can undo an update of the user's checkout that stopped halfway, for example on a full disk. Git
// replaces a file and never writes into it, so a hard link keeps the old one and needs no space. The backup is
// recorded on disk before git starts, so that it also works after a kill.
type checkoutBackup struct {
	Top, GitDir string
	Dir         string // holds the old files, each named by its index in Paths
	Ref         string
	Old, Commit string
	Paths       []string
	Folders     map[string]bool // the folders at or above the paths that existed before the update
}

func backupFile(l Landing) string { return filepath.Join(l.Scratch, "follow.backup") }

// backUp saves the files that the candidate will change in the checkout. resolveBackup must be called afterwards,
// even if backUp fails.
func backUp(l Landing, checkout *baseCheckout, c Candidate) error {
	dir, err := fsutil.MakeFolderNear(checkout.top, "andon-landing-"+l.ID, checkout.gitDir, l.Scratch)
	if err != nil {
		return err
	}
	b := checkoutBackup{Top: checkout.top, GitDir: checkout.gitDir, Dir: dir, Ref: l.targetRef(), Old: c.Old, Commit: c.Commit, Paths: checkout.changing}
	b.Folders = existingFolders(b.Top, b.Paths)
	for i, name := range b.Paths {
		if fsutil.FirstNonFolder(checkout.top, name) != name {
			continue
		}
		if err := fsutil.LinkOrCopy(filepath.Join(b.Top, name), b.oldFile(i)); err != nil {
			return errors.Join(err, fsutil.DeleteTree(dir))
		}
	}
	if err := fsutil.SaveGob(backupFile(l), b); err != nil {
		return errors.Join(err, fsutil.DeleteTree(dir))
	}
	return nil
}

func existingFolders(top string, paths []string) map[string]bool {
	isFolder := map[string]bool{".": true}
	for _, name := range paths {
		for ; !isFolder[name]; name = filepath.Dir(name) {
			info, err := os.Lstat(filepath.Join(top, name))
			isFolder[name] = err == nil && info.IsDir()
		}
	}
	return isFolder
}

func (b checkoutBackup) oldFile(i int) string { return filepath.Join(b.Dir, strconv.Itoa(i)) }

// resolveBackup deletes the backup, if there is one. Unless the branch was moved to the candidate, it first puts the
// old files back.
func resolveBackup(ctx context.Context, l Landing) error {
	b, err := fsutil.LoadGob[checkoutBackup](backupFile(l))
	if err != nil || b.Dir == "" {
		return err
	}
	if fsutil.Exists(b.Dir) && fsutil.Exists(b.GitDir) {
		if err := b.restore(context.WithoutCancel(ctx)); err != nil {
			return gitcmd.PartlyWritten(err)
		}
	}
	if err := fsutil.DeleteTree(b.Dir); err != nil {
		return err
	}
	return os.Remove(backupFile(l))
}

func (b checkoutBackup) restore(ctx context.Context) error {
	runner := gitcmd.InCheckout(b.Top, b.GitDir)
	stale, err := b.stalePaths(ctx, runner)
	if err != nil || len(stale) == 0 {
		return err
	}
	// Check every file before deleting any, because the new .gitattributes may be among them. Then delete them all,
	// because putting the old files back may need the space.
	var written []string
	for i, name := range b.Paths {
		if stale[name] && b.isFromUpdate(ctx, runner, i) {
			written = append(written, name)
		}
	}
	for _, name := range written {
		if err := os.Remove(filepath.Join(b.Top, name)); err != nil {
			return err
		}
	}
	for i, name := range b.Paths {
		if stale[name] && !fsutil.Exists(b.oldFile(i)) && fsutil.FirstNonFolder(b.Top, name) == "" {
			b.removeNewFolders(name)
		}
	}
	for i, name := range b.Paths {
		if stale[name] {
			err = errors.Join(err, b.putBack(i))
		}
	}
	return errors.Join(err, b.restoreIndex(ctx, runner, stale))
}

// stalePaths returns the paths that must be put back. After a kill, the user or another landing may have changed the
// checkout or the branch, and their changes must stay.
func (b checkoutBackup) stalePaths(ctx context.Context, runner gitcmd.Runner) (map[string]bool, error) {
	if branch, _ := runner.Text(ctx, "symbolic-ref", "--quiet", "HEAD"); branch != b.Ref {
		return nil, nil
	}
	if landed, err := gitcmd.Contains(ctx, runner, b.Commit, b.Ref); err != nil || landed {
		return nil, err
	}
	since, err := gitcmd.Changes(ctx, runner, b.Old, b.Ref)
	stale := strutil.Set(b.Paths)
	for _, file := range since {
		delete(stale, file.Path)
	}
	return stale, err
}

// isFromUpdate reports whether a file contains what git was going to write, or the beginning of that. A file with any
// other content was written by the user.
func (b checkoutBackup) isFromUpdate(ctx context.Context, runner gitcmd.Runner, i int) bool {
	name := b.Paths[i]
	if fsutil.FirstNonFolder(b.Top, name) != name {
		return false
	}
	file := filepath.Join(b.Top, name)
	blob := b.Commit + ":" + name
	if target, err := os.Readlink(file); err == nil {
		wanted, _ := runner.Text(ctx, "cat-file", "blob", blob)
		return target == wanted
	}
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || fsutil.SameFile(file, b.oldFile(i)) {
		return false
	}
	return info.Size() == 0 || slices.ContainsFunc([]string{"blob", "--filters"}, func(form string) bool {
		return runner.Stream(ctx, func(wanted io.Reader) error { return requirePrefix(file, wanted) }, "cat-file", form, blob) == nil
	})
}

// requirePrefix returns an error unless the stream begins with the file's bytes.
func requirePrefix(file string, stream io.Reader) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	const bufferSize = 64 << 10
	have := make([]byte, bufferSize)
	want := make([]byte, bufferSize)
	for {
		n, err := in.Read(have)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, err := io.ReadFull(stream, want[:n]); err != nil {
			return err
		}
		if !bytes.Equal(have[:n], want[:n]) {
			return errors.New("the bytes differ")
		}
	}
}

// removeNewFolders removes the empty folders that git made for a path, which may itself be the folder of a submodule.
func (b checkoutBackup) removeNewFolders(name string) {
	for ; !b.Folders[name]; name = filepath.Dir(name) {
		if err := syscall.Rmdir(filepath.Join(b.Top, name)); err != nil && !errors.Is(err, syscall.ENOENT) {
			return
		}
	}
}

func (b checkoutBackup) putBack(i int) error {
	file := filepath.Join(b.Top, b.Paths[i])
	if !fsutil.Exists(b.oldFile(i)) || fsutil.Exists(file) || fsutil.FirstNonFolder(b.Top, b.Paths[i]) != "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.Rename(b.oldFile(i), file)
}

// restoreIndex resets the index entries that the update changed. Such entries exist only if the update succeeded but
// the branch could not be moved afterwards.
func (b checkoutBackup) restoreIndex(ctx context.Context, runner gitcmd.Runner, stale map[string]bool) error {
	unlike, err := runner.Records(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", b.Commit)
	if err != nil {
		return err
	}
	notUpdated := strutil.Set(unlike)
	updated := slices.DeleteFunc(slices.Clone(b.Paths), func(name string) bool { return notUpdated[name] || !stale[name] })
	if len(updated) == 0 {
		return nil
	}
	return runner.WithEnv("GIT_LITERAL_PATHSPECS=1").WithStdin(updated, "\x00").
		Run(ctx, "reset", "--quiet", b.Old, "--pathspec-from-file=-", "--pathspec-file-nul")
}
