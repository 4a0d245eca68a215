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

// BeginSetup must be called before the repository's setup command runs in the worktree.
func (w Worktree) BeginSetup(ctx context.Context) error {
	return w.withView(ctx, func(v *view, st status) error { return recordBeforeSetup(v.gitDir, st) })
}

// EndSetup records what changed between BeginSetup and the time when the setup ended, and reports whether
// anything did. The session may have changed files since then. It does nothing if that is already recorded.
func (w Worktree) EndSetup(ctx context.Context, ended time.Time) (found bool, _ error) {
	if gitDir := gitDirOf(w.Path); gitDir == "" || !isSetupPending(gitDir) {
		return false, nil
	}
	err := w.withView(ctx, func(v *view, st status) (err error) {
		found, err = recordSetup(ctx, v, st, ended)
		if err != nil {
			return err
		}
		if found {
			if err := w.applyExclusions(ctx, v.gitDir); err != nil {
				return err
			}
		}
		return finishSetup(v.gitDir)
	})
	return found, err
}

// recordBeforeSetup records which paths had changed already, so that they are not attributed to the setup.
func recordBeforeSetup(gitDir string, st status) error {
	changed := make([]string, len(st.files))
	for i, file := range st.files {
		changed[i] = file.Path
	}
	return saveState(filepath.Join(gitDir, beforeSetupFile), changed)
}

// isSetupPending reports whether a setup has begun whose changes are not yet fully recorded.
func isSetupPending(gitDir string) bool { return exists(filepath.Join(gitDir, beforeSetupFile)) }

// recordSetup records what changed between RecordBeforeSetup and the time when the setup ended.
// It reports whether the setup has left any change that git does not ignore.
func recordSetup(ctx context.Context, v *view, st status, ended time.Time) (found bool, _ error) {
	before, err := loadState[[]string](filepath.Join(v.gitDir, beforeSetupFile))
	if err != nil {
		return false, err
	}
	changes, err := v.findSetupChanges(ctx, st, setOf(before), ended)
	if err != nil {
		return false, err
	}
	began, err := changeTime(filepath.Join(v.gitDir, beforeSetupFile))
	if err != nil {
		return false, err
	}
	if err := recordInherited(ctx, v.mirror(), v.gitDir, began, ended); err != nil {
		return false, err
	}
	if len(changes.Tracked)+len(changes.New)+len(changes.Folders) == 0 {
		return false, nil
	}
	return true, saveState(filepath.Join(v.gitDir, setupFile), changes)
}

// finishSetup is the last step of recording a setup. After it, IsSetupPending reports false.
func finishSetup(gitDir string) error { return os.Remove(filepath.Join(gitDir, beforeSetupFile)) }

// setupPaths returns the new files and folders that the setup made. Git must ignore them, so that `git add -A` leaves them out.
func setupPaths(gitDir string) ([]string, error) {
	changes, err := loadState[setupChanges](filepath.Join(gitDir, setupFile))
	if err != nil {
		return nil, err
	}
	return slices.Concat(slices.Sorted(maps.Keys(changes.New)), changes.Folders), nil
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
		case before[file.Path] || !unchangedSince(v.top, file.Path, ended):
			others = append(others, file.Path)
		case file.Index == "?":
			untracked = append(untracked, file.Path)
		case file.Index == " ":
			tracked = append(tracked, file.Path)
		}
	}
	folders, untracked, err := splitOffFolders(ctx, v.mirror(), untracked, others)
	changes.Folders = append(changes.Folders, folders...)
	record := func(paths []string, into map[string]content) {
		for _, name := range paths {
			// The session may have changed it while it was being read.
			if found, err := contentOf(filepath.Join(v.top, name)); err == nil && unchangedSince(v.top, name, ended) {
				into[name] = found
			}
		}
	}
	record(tracked, changes.Tracked)
	record(untracked, changes.New)
	return changes, err
}

// unchangedSince reports whether a path is certain to be as it was at a time. A deleted one is judged by its folder.
func unchangedSince(top, name string, since time.Time) bool {
	changed, err := changeTime(filepath.Join(top, name))
	if errors.Is(err, os.ErrNotExist) && name != "." {
		return unchangedSince(top, path.Dir(name), since)
	}
	if changed.Nanosecond() == 0 {
		changed = changed.Add(2 * time.Second) // This file system rounds its times down.
	}
	return err == nil && !changed.After(since)
}

// splitOffFolders finds the nested repositories among new files, and the large new folders that have none of the others.
func splitOffFolders(ctx context.Context, git runner, untracked, others []string) (folders, files []string, _ error) {
	if len(untracked) > maxSetupFiles {
		entries, err := git.records(ctx, "ls-files", "-z", "--others", "--directory", "--exclude-standard")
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
		if want, ok := changes.Tracked[file.Path]; ok && file.Index == " " && v.contents.has(file.Path, want) {
			st.fromSetup = append(st.fromSetup, file.Path)
		}
	}
	st.discount(st.fromSetup)

	var edited []string
	for name, want := range changes.New {
		if !listed[name] && exists(filepath.Join(v.top, name)) && !v.contents.has(name, want) {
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
