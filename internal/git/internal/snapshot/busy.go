package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// Git maps a file into memory, and crashes if the file changes while it is read. So git is given a copy of each busy
// file. A file is busy if it has changed since `git status` began. After git has failed, a file that changed up to
// busyWindow earlier counts as busy too.
const busyWindow = 2 * time.Second

// copyOf returns a private copy of a file. Each file is copied once for each tree.
func (v *View) copyOf(path string) (string, error) {
	if copied, ok := v.copies[path]; ok {
		return copied, nil
	}
	file := filepath.Join(v.Top, path)
	copied := filepath.Join(v.File(copiesDir), path)
	if err := os.MkdirAll(filepath.Dir(copied), 0o700); err != nil {
		return "", err
	}
	// Try to copy between two writes. An empty copy is suspect too, because a rewrite usually begins by emptying the
	// file.
	const maxAttempts = 5
	for range maxAttempts {
		before, _ := fsutil.Fingerprint(file)
		if err := fsutil.CopyFile(file, copied); err != nil {
			return "", err
		}
		after, _ := fsutil.Fingerprint(file)
		if info, err := os.Stat(copied); err == nil && info.Size() > 0 && before == after {
			break
		}
	}
	v.copies[path] = copied
	return copied, nil
}

func (v *View) dropCopies() error {
	clear(v.copies)
	return os.RemoveAll(v.File(copiesDir))
}

// addCopies adds busy files to the work index from private copies. Git runs in the folder of the copies as if that
// were the checkout.
func (v *View) addCopies(ctx context.Context, paths []string) error {
	filters, err := attributes(ctx, v.WithIndexCopy(), paths, "filter")
	if err != nil || len(paths) == 0 {
		return err
	}
	if err := fsutil.CopyAlongPaths(v.Top, v.File(copiesDir), ".gitattributes", paths); err != nil {
		return err
	}
	var plain []string
	for _, path := range paths {
		copied, err := v.copyOf(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			plain = append(plain, path)
			err = os.RemoveAll(filepath.Join(v.File(copiesDir), path))
		case err != nil:
		case slices.ContainsFunc(filters, func(filter attribute) bool { return filter.path == path }):
			err = v.addFilteredCopy(ctx, path, copied)
		default:
			plain = append(plain, path)
		}
		if err != nil {
			return err
		}
	}
	runner := v.WithWorkIndex().WithEnv("GIT_WORK_TREE=" + v.File(copiesDir)).WithDir(v.File(copiesDir))
	return gitcmd.UpdateIndex(ctx, runner, plain, "--add", "--remove", "--replace")
}

// addFilteredCopy adds the copy of a file that has a filter. Git runs in the real checkout, because the filter may
// be a script there.
func (v *View) addFilteredCopy(ctx context.Context, path, copied string) error {
	info, err := os.Stat(copied)
	if err != nil {
		return err
	}
	mode := gitcmd.FileMode(info)
	if trusted, _ := v.Git.Text(ctx, "config", "--type=bool", "core.fileMode"); trusted == "false" {
		staged, err := v.WithIndexCopy().Text(ctx, "ls-files", "--stage", "--", ":(literal)"+path)
		if err != nil {
			return err
		}
		mode = gitcmd.RegularMode
		if strings.HasPrefix(staged, gitcmd.ExecutableMode) {
			mode = gitcmd.ExecutableMode
		}
	}
	object, err := v.WithWorkIndex().Text(ctx, "hash-object", "-w", "--path="+path, "--", copied)
	if err != nil {
		return err
	}
	return gitcmd.UpdateEntries(ctx, v.WithWorkIndex(), []string{gitcmd.IndexEntry(mode, object, path)})
}

// statusSkippingBusyFiles runs `git status` again after it has crashed. It keeps git from reading the tracked files
// that have just changed, and reports those as modified.
func (v *View) statusSkippingBusyFiles(ctx context.Context, options []string) (Status, error) {
	v.CopiedIndex = nil // If this function fails halfway, the flags in the index copy are wrong.
	if err := os.RemoveAll(v.File(indexCopyFile + ".lock")); err != nil {
		return Status{}, err
	}
	if err := v.refreshIndexCopy(ctx); err != nil {
		return Status{}, err
	}
	synced := v.CopiedIndex
	v.CopiedIndex = nil
	tracked, err := v.WithIndexCopy().Records(ctx, "ls-files", "-z", "--deduplicate")
	if err != nil {
		return Status{}, err
	}
	busy := fsutil.ChangedSince(v.Top, tracked, time.Now().Add(-busyWindow))
	if err := gitcmd.UpdateIndex(ctx, v.WithIndexCopy(), busy, "--assume-unchanged"); err != nil {
		return Status{}, err
	}
	st, err := v.readStatus(ctx, options)
	if err != nil {
		return Status{}, err
	}
	if err := gitcmd.UpdateIndex(ctx, v.WithIndexCopy(), busy, "--no-assume-unchanged"); err != nil {
		return Status{}, err
	}
	v.CopiedIndex = synced
	unlisted := strutil.Set(busy)
	for i, file := range st.Files {
		if unlisted[file.Path] && file.Worktree == " " {
			st.Files[i].Worktree = "M"
		}
		delete(unlisted, file.Path)
	}
	for _, path := range busy {
		if unlisted[path] {
			st.Files = append(st.Files, api.FileStatus{Path: path, Index: " ", Worktree: "M"})
		}
	}
	return st, nil
}
