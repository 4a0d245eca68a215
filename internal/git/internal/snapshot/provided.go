package snapshot

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// providedFilesRecord is a file in the registration that lists the ignored files which came from the `copy` or
// `setup` settings. It keeps them from turning into the session's work if their ignore rule is deleted.
const providedFilesRecord = "andon-inherited"

// providedFiles describes files that `copy` or `setup` put in the worktree. They are the files at or below Paths whose
// last change was between From and Until.
type providedFiles struct {
	Paths       map[string]bool
	From, Until time.Time
}

// recordIgnored records, as provided files, the files that git ignores now and that were written within a period.
func recordIgnored(ctx context.Context, runner gitcmd.Runner, gitDir string, from, until time.Time) error {
	ignored, err := runner.Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil || len(ignored) == 0 {
		return err
	}
	added := providedFiles{Paths: map[string]bool{}, From: from, Until: until}
	for _, name := range ignored {
		added.Paths[path.Clean(name)] = true
	}
	earlier, err := fsutil.LoadGob[[]providedFiles](filepath.Join(gitDir, providedFilesRecord))
	if err != nil {
		return err
	}
	return fsutil.SaveGob(filepath.Join(gitDir, providedFilesRecord), append(earlier, added))
}

// RecordCopied records the ignored files of a new worktree as not being work. Call it right after they were copied.
func RecordCopied(ctx context.Context, runner gitcmd.Runner, gitDir string) error {
	return recordIgnored(ctx, runner, gitDir, time.Time{}, time.Now())
}

func (p providedFiles) covers(name string) bool {
	return name != "." && (p.Paths[name] || p.covers(path.Dir(name)))
}

// ignoreProvided moves the provided files from st.Files to st.Ignored, unless they were changed or staged after they
// were recorded.
func (v *View) ignoreProvided(st *Status) error {
	if !slices.ContainsFunc(st.Files, func(file api.FileStatus) bool { return file.Index == "?" }) {
		return nil
	}
	all, err := fsutil.LoadGob[[]providedFiles](filepath.Join(v.GitDir, providedFilesRecord))
	st.Files = slices.DeleteFunc(st.Files, func(file api.FileStatus) bool {
		isProvided := file.Index == "?" && slices.ContainsFunc(all, func(p providedFiles) bool {
			if !p.covers(path.Clean(file.Path)) {
				return false
			}
			changed, err := fsutil.ChangeTime(filepath.Join(v.Top, file.Path))
			return err == nil && !changed.Before(p.From) && fsutil.UnchangedSince(v.Top, file.Path, p.Until)
		})
		if isProvided {
			st.Ignored = append(st.Ignored, file.Path)
		}
		return isProvided
	})
	return err
}
