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

// git maps a file into memory, and dies if the file changes while it reads. So it gets a copy of a busy
// file: one that has changed since git status began or, once git has failed, within busyWindow.
const busyWindow = 2 * time.Second

// copyOf returns a private copy of a file, which is made once for each tree.
func (v *View) copyOf(path string) (string, error) {
	if copied, ok := v.copies[path]; ok {
		return copied, nil
	}
	file, copied := filepath.Join(v.Top, path), filepath.Join(v.File("copies"), path)
	if err := os.MkdirAll(filepath.Dir(copied), 0o700); err != nil {
		return "", err
	}
	// Prefer a moment between two writes. A rewrite usually begins by emptying the file.
	for range 5 {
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
	return os.RemoveAll(v.File("copies"))
}

// addCopies puts files in the work index from copies of them, which stand in for the checkout.
func (v *View) addCopies(ctx context.Context, paths []string) error {
	filters, err := attributes(ctx, v.WithIndexCopy(), paths, "filter")
	if err != nil || len(paths) == 0 {
		return err
	}
	if err := fsutil.CopyAlongPaths(v.Top, v.File("copies"), ".gitattributes", paths); err != nil {
		return err
	}
	var plain []string
	for _, path := range paths {
		copied, err := v.copyOf(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			plain, err = append(plain, path), os.RemoveAll(filepath.Join(v.File("copies"), path))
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
	runner := v.WithWorkIndex().WithEnv("GIT_WORK_TREE=" + v.File("copies"))
	runner = runner.WithDir(v.File("copies"))
	return gitcmd.UpdateIndex(ctx, runner, plain, "--add", "--remove", "--replace")
}

// addFilteredCopy runs git in the real checkout, since a filter may be a script in it.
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
		mode = "100644"
		if strings.HasPrefix(staged, "100755") {
			mode = "100755"
		}
	}
	object, err := v.WithWorkIndex().Text(ctx, "hash-object", "-w", "--path="+path, "--", copied)
	if err != nil {
		return err
	}
	return gitcmd.UpdateEntries(ctx, v.WithWorkIndex(), []string{mode + " " + object + "\t" + path})
}

// statusAroundBusyFiles is for when git status has died. It does not let git
// read the tracked files that have just changed, and reports them as modified.
func (v *View) statusAroundBusyFiles(ctx context.Context, options []string) (Status, error) {
	v.CopiedIndex = nil // The mirror's flags are wrong if this fails halfway.
	if err := os.RemoveAll(v.File("mirror.lock")); err != nil {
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
