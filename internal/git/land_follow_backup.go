package git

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
)

// checkoutBackup undoes an update of the user's checkout that stopped partway, as on a full disk.
// git replaces a file and never writes into it, so a hard link keeps the old one at no cost in space.
// The backup is recorded before git starts, so that it is also used after a kill.
type checkoutBackup struct {
	Top, GitDir string
	Dir         string // has the old files, named by their position in Paths
	Ref         string
	Old, Commit string
	Paths       []string
	Folders     map[string]bool // those at or above the paths that existed
}

func (l Landing) backupFile() string { return filepath.Join(l.Scratch, "follow.backup") }

// backUp must be followed by settleCheckout, whether or not it succeeds.
func (l Landing) backUp(f *follower, c Candidate) error {
	dir, err := makeFolderNear(f.top, "andon-landing-"+l.ID, f.gitDir, l.Scratch)
	if err != nil {
		return err
	}
	b := checkoutBackup{Top: f.top, GitDir: f.gitDir, Dir: dir, Ref: l.intoRef(), Old: c.Old, Commit: c.Commit, Paths: f.changing}
	b.Folders = existingFolders(b.Top, b.Paths)
	for i, name := range b.Paths {
		if fileOnTheWayTo(f.top, name) != name {
			continue
		}
		if err := linkOrCopy(filepath.Join(b.Top, name), b.oldFile(i)); err != nil {
			return errors.Join(err, deleteTree(dir))
		}
	}
	if err := saveState(l.backupFile(), b); err != nil {
		return errors.Join(err, deleteTree(dir))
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

// settleCheckout deletes the backup, if there is one. Unless the base has moved, it puts the old files back first.
func (l Landing) settleCheckout(ctx context.Context) error {
	b, err := loadState[checkoutBackup](l.backupFile())
	if err != nil || b.Dir == "" {
		return err
	}
	if exists(b.Dir) && exists(b.GitDir) {
		if err := b.restore(context.WithoutCancel(ctx)); err != nil {
			return partlyWritten(err)
		}
	}
	if err := deleteTree(b.Dir); err != nil {
		return err
	}
	return os.Remove(l.backupFile())
}

func (b checkoutBackup) restore(ctx context.Context) error {
	git := inCheckout(b.Top, b.GitDir)
	stale, err := b.stalePaths(ctx, git)
	if err != nil || len(stale) == 0 {
		return err
	}
	// Judge them all first: the new .gitattributes may be among them, and the space is needed next.
	var written []string
	for i, name := range b.Paths {
		if stale[name] && b.isFromUpdate(ctx, git, i) {
			written = append(written, name)
		}
	}
	for _, name := range written {
		if err := os.Remove(filepath.Join(b.Top, name)); err != nil {
			return err
		}
	}
	for i, name := range b.Paths {
		if stale[name] && !exists(b.oldFile(i)) && fileOnTheWayTo(b.Top, name) == "" {
			b.removeNewFolders(name)
		}
	}
	for i, name := range b.Paths {
		if stale[name] {
			err = errors.Join(err, b.putBack(i))
		}
	}
	return errors.Join(err, b.restoreIndex(ctx, git, stale))
}

// stalePaths returns the paths that the checkout should have as they were. After
// a kill, the user or another landing may have moved on before we get here.
func (b checkoutBackup) stalePaths(ctx context.Context, git runner) (map[string]bool, error) {
	if branch, _ := git.text(ctx, "symbolic-ref", "--quiet", "HEAD"); branch != b.Ref {
		return nil, nil
	}
	if landed, err := contains(ctx, git, b.Commit, b.Ref); err != nil || landed {
		return nil, err
	}
	since, err := replacements(ctx, git, b.Old, b.Ref)
	stale := setOf(b.Paths)
	for _, file := range since {
		delete(stale, file.path)
	}
	return stale, err
}

// isFromUpdate reports whether a file has all or the start of what git was to write. Anything else is the user's.
func (b checkoutBackup) isFromUpdate(ctx context.Context, git runner, i int) bool {
	name := b.Paths[i]
	if fileOnTheWayTo(b.Top, name) != name {
		return false
	}
	file, blob := filepath.Join(b.Top, name), b.Commit+":"+name
	if target, err := os.Readlink(file); err == nil {
		wanted, _ := git.text(ctx, "cat-file", "blob", blob)
		return target == wanted
	}
	info, err := os.Lstat(file)
	if err != nil || !info.Mode().IsRegular() || sameFile(file, b.oldFile(i)) {
		return false
	}
	return info.Size() == 0 || slices.ContainsFunc([]string{"blob", "--filters"}, func(form string) bool {
		return git.stream(ctx, func(wanted io.Reader) error { return requirePrefix(file, wanted) }, "cat-file", form, blob) == nil
	})
}

// requirePrefix fails unless a file's bytes are the start of a stream.
func requirePrefix(file string, stream io.Reader) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	have, want := make([]byte, 64<<10), make([]byte, 64<<10)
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

// removeNewFolders removes the empty folders that git made for a path, which may be a submodule's.
func (b checkoutBackup) removeNewFolders(name string) {
	for ; !b.Folders[name]; name = filepath.Dir(name) {
		if err := syscall.Rmdir(filepath.Join(b.Top, name)); err != nil && !errors.Is(err, syscall.ENOENT) {
			return
		}
	}
}

func (b checkoutBackup) putBack(i int) error {
	file := filepath.Join(b.Top, b.Paths[i])
	if !exists(b.oldFile(i)) || exists(file) || fileOnTheWayTo(b.Top, b.Paths[i]) != "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.Rename(b.oldFile(i), file)
}

// restoreIndex is needed only if the update itself succeeded, and then the branch could not be moved.
func (b checkoutBackup) restoreIndex(ctx context.Context, git runner, stale map[string]bool) error {
	unlike, err := git.records(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", b.Commit)
	if err != nil {
		return err
	}
	notUpdated := setOf(unlike)
	updated := slices.DeleteFunc(slices.Clone(b.Paths), func(name string) bool { return notUpdated[name] || !stale[name] })
	if len(updated) == 0 {
		return nil
	}
	return git.withEnv("GIT_LITERAL_PATHSPECS=1").withStdin(updated, "\x00").
		run(ctx, "reset", "--quiet", b.Old, "--pathspec-from-file=-", "--pathspec-file-nul")
}
