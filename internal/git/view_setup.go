package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// What the repository's setup changed is not the session's work, until the session changes it further.
// The record of it is a file in the worktree's registration, where every view finds it.
const (
	setupFile       = "andon-setup"
	beforeSetupFile = "andon-before-setup" // lists the paths that had changed before a setup began
)

// maxSetupFiles is how many files of one new folder are recorded one by one.
const maxSetupFiles = 100

// setupChanges is what a setup left behind that git does not ignore.
type setupChanges struct {
	Tracked map[string]content
	New     map[string]content
	Folders []string // new, and too large to follow file by file, such as node_modules; each ends in a slash
}

// ignored returns the paths that git must ignore, so that `git add -A` leaves them out.
func (c setupChanges) ignored() []string {
	return slices.Concat(slices.Sorted(maps.Keys(c.New)), c.Folders)
}

// BeginSetup must be called before the repository's setup runs in the worktree.
func (w Worktree) BeginSetup(ctx context.Context) error {
	return w.watch(ctx, func(watcher *watcher, st status) error {
		changed := make([]string, len(st.files))
		for i, file := range st.files {
			changed[i] = file.Path
		}
		return saveState(filepath.Join(watcher.gitDir, beforeSetupFile), changed)
	})
}

// EndSetup records what was changed between BeginSetup and the time when the setup ended, and reports
// whether there was anything. The session may have been at work since. It does nothing if that is already recorded.
func (w Worktree) EndSetup(ctx context.Context, ended time.Time) (found bool, _ error) {
	if gitDir := gitDirOf(w.Path); gitDir == "" || !exists(filepath.Join(gitDir, beforeSetupFile)) {
		return false, nil
	}
	err := w.watch(ctx, func(watcher *watcher, st status) error {
		before, err := loadState[[]string](filepath.Join(watcher.gitDir, beforeSetupFile))
		if err != nil {
			return err
		}
		changes, err := watcher.findSetupChanges(ctx, st, setOf(before), ended)
		if err != nil {
			return err
		}
		began, err := changeTime(filepath.Join(watcher.gitDir, beforeSetupFile))
		if err != nil {
			return err
		}
		if err := recordInherited(ctx, watcher.mirror(), watcher.gitDir, began, ended); err != nil {
			return err
		}
		found = len(changes.Tracked)+len(changes.New)+len(changes.Folders) > 0
		if found {
			if err := saveState(filepath.Join(watcher.gitDir, setupFile), changes); err != nil {
				return err
			}
			if err := w.applyExclusions(ctx, watcher.gitDir); err != nil {
				return err
			}
		}
		return os.Remove(filepath.Join(watcher.gitDir, beforeSetupFile))
	})
	return found, err
}

// findSetupChanges adds to what earlier setups changed.
func (v *view) findSetupChanges(ctx context.Context, st status, before map[string]bool, ended time.Time) (setupChanges, error) {
	earlier, err := loadState[setupChanges](filepath.Join(v.gitDir, setupFile))
	if err != nil {
		return earlier, err
	}
	changes := setupChanges{Tracked: map[string]content{}, New: map[string]content{}, Folders: earlier.Folders}
	maps.Copy(changes.Tracked, earlier.Tracked)
	maps.Copy(changes.New, earlier.New)
	var tracked, untracked, others []string
	for _, file := range st.files {
		switch {
		case before[file.Path] || !v.unchangedSince(file.Path, ended):
			others = append(others, file.Path)
		case file.Index == "?":
			untracked = append(untracked, file.Path)
		case file.Index == " ":
			tracked = append(tracked, file.Path)
		}
	}
	folders, untracked, err := v.splitOffFolders(ctx, untracked, others)
	changes.Folders = append(changes.Folders, folders...)
	record := func(paths []string, into map[string]content) {
		for _, name := range paths {
			// The session may have changed it while it was being read.
			if found, err := contentOf(filepath.Join(v.top, name)); err == nil && v.unchangedSince(name, ended) {
				into[name] = found
			}
		}
	}
	record(tracked, changes.Tracked)
	record(untracked, changes.New)
	return changes, err
}

// unchangedSince reports whether a path is certain to be as it was at a time. A deleted one is judged by its folder.
func (v *view) unchangedSince(name string, since time.Time) bool {
	changed, err := changeTime(filepath.Join(v.top, name))
	if errors.Is(err, os.ErrNotExist) && name != "." {
		return v.unchangedSince(path.Dir(name), since)
	}
	if changed.Nanosecond() == 0 {
		changed = changed.Add(2 * time.Second) // This file system rounds its times down.
	}
	return err == nil && !changed.After(since)
}

// splitOffFolders finds the nested repositories among new files, and the large new folders that have none of the others.
func (v *view) splitOffFolders(ctx context.Context, untracked, others []string) (folders, files []string, _ error) {
	if len(untracked) > maxSetupFiles {
		entries, err := v.mirror().records(ctx, "ls-files", "-z", "--others", "--directory", "--exclude-standard")
		if err != nil {
			return nil, nil, err
		}
		for _, folder := range entries {
			if !strings.HasSuffix(folder, "/") {
				continue
			}
			inside := func(name string) bool { return strings.HasPrefix(name, folder) }
			rest := slices.DeleteFunc(slices.Clone(untracked), inside)
			if len(untracked)-len(rest) > maxSetupFiles && !slices.ContainsFunc(others, inside) {
				folders, untracked = append(folders, folder), rest
			}
		}
	}
	for _, name := range untracked {
		if strings.HasSuffix(name, "/") {
			folders = append(folders, name)
		} else {
			files = append(files, name)
		}
	}
	return folders, files, nil
}

// discountSetup takes out of a status the files that are as the setup left them. It adds the
// setup's new files that have changed since, which git does not list because it ignores them.
func (v *view) discountSetup(ctx context.Context, st *status) error {
	changes, err := loadState[setupChanges](filepath.Join(v.gitDir, setupFile))
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, file := range st.files {
		listed[file.Path] = true
		if want, ok := changes.Tracked[file.Path]; ok && file.Index == " " && v.hasContent(file.Path, want) {
			st.fromSetup = append(st.fromSetup, file.Path)
		}
	}
	st.discount(st.fromSetup)

	var edited []string
	for name, want := range changes.New {
		if !listed[name] && exists(filepath.Join(v.top, name)) && !v.hasContent(name, want) {
			edited = append(edited, name)
		}
	}
	for some := range slices.Chunk(edited, maxArguments) {
		untracked, err := v.mirror().withEnv("GIT_LITERAL_PATHSPECS=1").
			records(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-per-directory=.gitignore", "--"}, some...)...)
		if err != nil {
			return err
		}
		for _, name := range untracked {
			st.files = append(st.files, api.FileStatus{Path: name, Index: "?", Worktree: "?"})
			st.ignored = slices.DeleteFunc(st.ignored, func(ignored string) bool { return ignored == name })
		}
	}
	return nil
}
