package snapshot

import (
	"context"
	"maps"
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

// What the repository's setup command changed is not the session's work, until the session changes it further. These
// files record it. They are in the worktree's registration, where every view finds them.
const (
	setupFile       = "andon-setup"
	beforeSetupFile = "andon-before-setup" // lists the paths that had changed before a setup began
)

// maxSetupFiles is the most files of one new folder that are recorded individually.
const maxSetupFiles = 100

// setupChanges has the changes that a setup made and that git does not ignore.
type setupChanges struct {
	Tracked map[string]content
	New     map[string]content
	Folders []string // new folders that are too large to record by file, such as node_modules; each ends in a slash
}

// RecordBeforeSetup records which paths had changed already, so that they are not attributed to the setup.
func RecordBeforeSetup(gitDir string, st Status) error {
	changed := make([]string, len(st.Files))
	for i, file := range st.Files {
		changed[i] = file.Path
	}
	return fsutil.SaveGob(filepath.Join(gitDir, beforeSetupFile), changed)
}

// IsSetupPending reports whether a setup has begun whose changes are not yet fully recorded.
func IsSetupPending(gitDir string) bool { return fsutil.Exists(filepath.Join(gitDir, beforeSetupFile)) }

// RecordSetup records what changed between RecordBeforeSetup and the time when the setup ended.
// It reports whether the setup has left any change that git does not ignore.
func RecordSetup(ctx context.Context, v *View, st Status, ended time.Time) (found bool, _ error) {
	before, err := fsutil.LoadGob[[]string](filepath.Join(v.GitDir, beforeSetupFile))
	if err != nil {
		return false, err
	}
	changes, err := v.findSetupChanges(ctx, st, strutil.Set(before), ended)
	if err != nil {
		return false, err
	}
	began, err := fsutil.ChangeTime(filepath.Join(v.GitDir, beforeSetupFile))
	if err != nil {
		return false, err
	}
	if err := recordIgnored(ctx, v.WithIndexCopy(), v.GitDir, began, ended); err != nil {
		return false, err
	}
	if len(changes.Tracked)+len(changes.New)+len(changes.Folders) == 0 {
		return false, nil
	}
	return true, fsutil.SaveGob(filepath.Join(v.GitDir, setupFile), changes)
}

// FinishSetup is the last step of recording a setup. After it, IsSetupPending reports false.
func FinishSetup(gitDir string) error { return os.Remove(filepath.Join(gitDir, beforeSetupFile)) }

// SetupPaths returns the new files and folders that the setup made. Git must ignore them, so that `git add -A` leaves
// them out.
func SetupPaths(gitDir string) ([]string, error) {
	changes, err := fsutil.LoadGob[setupChanges](filepath.Join(gitDir, setupFile))
	if err != nil {
		return nil, err
	}
	return slices.Concat(slices.Sorted(maps.Keys(changes.New)), changes.Folders), nil
}

// findSetupChanges returns the changes that earlier setups made, together with the changes of this setup.
func (v *View) findSetupChanges(ctx context.Context, st Status, before map[string]bool, ended time.Time) (setupChanges, error) {
	earlier, err := fsutil.LoadGob[setupChanges](filepath.Join(v.GitDir, setupFile))
	if err != nil {
		return earlier, err
	}
	changes := setupChanges{Tracked: map[string]content{}, New: map[string]content{}, Folders: earlier.Folders}
	maps.Copy(changes.Tracked, earlier.Tracked)
	maps.Copy(changes.New, earlier.New)
	var tracked, untracked, others []string
	for _, file := range st.Files {
		switch {
		case before[file.Path] || !fsutil.UnchangedSince(v.Top, file.Path, ended):
			others = append(others, file.Path)
		case file.Index == "?":
			untracked = append(untracked, file.Path)
		case file.Index == " ":
			tracked = append(tracked, file.Path)
		}
	}
	folders, untracked, err := splitOffFolders(ctx, v.WithIndexCopy(), untracked, others)
	changes.Folders = append(changes.Folders, folders...)
	record := func(paths []string, into map[string]content) {
		for _, name := range paths {
			// Check the time again, because the session may have changed the file while it was being read.
			if found, err := contentOf(filepath.Join(v.Top, name)); err == nil && fsutil.UnchangedSince(v.Top, name, ended) {
				into[name] = found
			}
		}
	}
	record(tracked, changes.Tracked)
	record(untracked, changes.New)
	return changes, err
}

// splitOffFolders divides the new paths into folders that are recorded as a whole, and single files. The folders are
// nested repositories, and large new folders that contain none of the other changed paths.
func splitOffFolders(ctx context.Context, runner gitcmd.Runner, untracked, others []string) (folders, files []string, _ error) {
	if len(untracked) > maxSetupFiles {
		entries, err := runner.Records(ctx, "ls-files", "-z", "--others", "--directory", "--exclude-standard")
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
				folders = append(folders, folder)
				untracked = rest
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

// ignoreSetupChanges removes from a status the files that are still as the setup left them. It adds the setup's new
// files that were changed later, which git does not list because they are excluded.
func (v *View) ignoreSetupChanges(ctx context.Context, st *Status) error {
	changes, err := fsutil.LoadGob[setupChanges](filepath.Join(v.GitDir, setupFile))
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, file := range st.Files {
		listed[file.Path] = true
		if want, ok := changes.Tracked[file.Path]; ok && file.Index == " " && v.contents.has(file.Path, want) {
			st.FromSetup = append(st.FromSetup, file.Path)
		}
	}
	st.markUnchanged(st.FromSetup)

	var edited []string
	for name, want := range changes.New {
		if !listed[name] && fsutil.Exists(filepath.Join(v.Top, name)) && !v.contents.has(name, want) {
			edited = append(edited, name)
		}
	}
	for some := range slices.Chunk(edited, maxArguments) {
		untracked, err := v.WithIndexCopy().WithEnv("GIT_LITERAL_PATHSPECS=1").
			Records(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-per-directory=.gitignore", "--"}, some...)...)
		if err != nil {
			return err
		}
		for _, name := range untracked {
			st.Files = append(st.Files, api.FileStatus{Path: name, Index: "?", Worktree: "?"})
			st.Ignored = slices.DeleteFunc(st.Ignored, func(ignored string) bool { return ignored == name })
		}
	}
	return nil
}
