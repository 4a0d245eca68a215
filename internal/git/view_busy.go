package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
)

// git maps a file into memory, and dies if the file changes while it reads. So it gets a copy of a busy
// file: one that has changed since git status began or, once git has failed, within busyWindow.
const busyWindow = 2 * time.Second

func changeTime(file string) (time.Time, error) {
	var stat unix.Stat_t
	err := unix.Lstat(file, &stat)
	return time.Unix(stat.Ctim.Unix()), err
}

// busyFiles returns the regular files among the paths that have changed since a time.
func busyFiles(top string, paths []string, since time.Time) (busy []string) {
	for _, path := range paths {
		file := filepath.Join(top, path)
		if changed, err := changeTime(file); err != nil || !changed.After(since) {
			continue
		}
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
			busy = append(busy, path)
		}
	}
	return busy
}

// copyOf returns a private copy of a file, which is made once for each tree.
func (v *view) copyOf(path string) (string, error) {
	if copied, ok := v.copies[path]; ok {
		return copied, nil
	}
	file, copied := filepath.Join(v.top, path), filepath.Join(v.file("copies"), path)
	if err := os.MkdirAll(filepath.Dir(copied), 0o700); err != nil {
		return "", err
	}
	// Prefer a moment between two writes. A rewrite usually begins by emptying the file.
	for range 5 {
		before, _ := fingerprint(file)
		if err := copyFile(file, copied); err != nil {
			return "", err
		}
		after, _ := fingerprint(file)
		if info, err := os.Stat(copied); err == nil && info.Size() > 0 && before == after {
			break
		}
	}
	v.copies[path] = copied
	return copied, nil
}

func (v *view) dropCopies() error {
	clear(v.copies)
	return os.RemoveAll(v.file("copies"))
}

// addCopies puts files in the work index from copies of them, which stand in for the checkout.
func (v *view) addCopies(ctx context.Context, paths []string) error {
	filters, err := attributes(ctx, v.mirror(), paths, "filter")
	if err != nil || len(paths) == 0 {
		return err
	}
	if err := copyAlongPaths(v.top, v.file("copies"), ".gitattributes", paths); err != nil {
		return err
	}
	var plain []string
	for _, path := range paths {
		copied, err := v.copyOf(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			plain, err = append(plain, path), os.RemoveAll(filepath.Join(v.file("copies"), path))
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
	git := v.work().withEnv("GIT_WORK_TREE=" + v.file("copies"))
	git = git.withDir(v.file("copies"))
	return updateIndex(ctx, git, plain, "--add", "--remove", "--replace")
}

// addFilteredCopy runs git in the real checkout, since a filter may be a script in it.
func (v *view) addFilteredCopy(ctx context.Context, path, copied string) error {
	info, err := os.Stat(copied)
	if err != nil {
		return err
	}
	mode := gitMode(info)
	if trusted, _ := v.git.text(ctx, "config", "--type=bool", "core.fileMode"); trusted == "false" {
		staged, err := v.mirror().text(ctx, "ls-files", "--stage", "--", ":(literal)"+path)
		if err != nil {
			return err
		}
		mode = "100644"
		if strings.HasPrefix(staged, "100755") {
			mode = "100755"
		}
	}
	object, err := v.work().text(ctx, "hash-object", "-w", "--path="+path, "--", copied)
	if err != nil {
		return err
	}
	return updateEntries(ctx, v.work(), []string{mode + " " + object + "\t" + path})
}

func gitMode(info fs.FileInfo) string {
	if info.Mode()&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

// statusAroundBusyFiles is for when git status has died. It does not let git
// read the tracked files that have just changed, and reports them as modified.
func (v *view) statusAroundBusyFiles(ctx context.Context, options []string) (status, error) {
	v.mirrored = nil // The mirror's flags are wrong if this fails halfway.
	if err := os.RemoveAll(v.file("mirror.lock")); err != nil {
		return status{}, err
	}
	if err := v.syncMirror(ctx); err != nil {
		return status{}, err
	}
	synced := v.mirrored
	v.mirrored = nil
	tracked, err := v.mirror().records(ctx, "ls-files", "-z", "--deduplicate")
	if err != nil {
		return status{}, err
	}
	busy := busyFiles(v.top, tracked, time.Now().Add(-busyWindow))
	if err := updateIndex(ctx, v.mirror(), busy, "--assume-unchanged"); err != nil {
		return status{}, err
	}
	st, err := v.readStatus(ctx, options)
	if err != nil {
		return status{}, err
	}
	if err := updateIndex(ctx, v.mirror(), busy, "--no-assume-unchanged"); err != nil {
		return status{}, err
	}
	v.mirrored = synced
	unlisted := setOf(busy)
	for i, file := range st.files {
		if unlisted[file.Path] && file.Worktree == " " {
			st.files[i].Worktree = "M"
		}
		delete(unlisted, file.Path)
	}
	for _, path := range busy {
		if unlisted[path] {
			st.files = append(st.files, api.FileStatus{Path: path, Index: " ", Worktree: "M"})
		}
	}
	return st, nil
}
