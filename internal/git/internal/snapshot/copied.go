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

// copiedFile is in the registration. It lists the ignored files that came from `copy` or `setup`,
// so that they don't turn into the session's work if their ignore rule is deleted.
const copiedFile = "andon-inherited"

// copiedFiles is the files at or below some paths that last changed within a period.
type copiedFiles struct {
	Paths       map[string]bool
	From, Until time.Time
}

// recordIgnored adds the files that git ignores now, and that were written in a period.
func recordIgnored(ctx context.Context, runner gitcmd.Runner, gitDir string, from, until time.Time) error {
	ignored, err := runner.Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil || len(ignored) == 0 {
		return err
	}
	added := copiedFiles{Paths: map[string]bool{}, From: from, Until: until}
	for _, name := range ignored {
		added.Paths[path.Clean(name)] = true
	}
	earlier, err := fsutil.LoadGob[[]copiedFiles](filepath.Join(gitDir, copiedFile))
	if err != nil {
		return err
	}
	return fsutil.SaveGob(filepath.Join(gitDir, copiedFile), append(earlier, added))
}

// RecordCopied must be called straight after files were copied into a new worktree.
func RecordCopied(ctx context.Context, runner gitcmd.Runner, gitDir string) error {
	return recordIgnored(ctx, runner, gitDir, time.Time{}, time.Now())
}

func (i copiedFiles) covers(name string) bool {
	return name != "." && (i.Paths[name] || i.covers(path.Dir(name)))
}

// ignoreCopied makes a status treat the inherited files as ignored, until they are changed or staged.
func (v *View) ignoreCopied(st *Status) error {
	if !slices.ContainsFunc(st.Files, func(file api.FileStatus) bool { return file.Index == "?" }) {
		return nil
	}
	all, err := fsutil.LoadGob[[]copiedFiles](filepath.Join(v.GitDir, copiedFile))
	st.Files = slices.DeleteFunc(st.Files, func(file api.FileStatus) bool {
		inherited := file.Index == "?" && slices.ContainsFunc(all, func(i copiedFiles) bool {
			if !i.covers(path.Clean(file.Path)) {
				return false
			}
			changed, err := fsutil.ChangeTime(filepath.Join(v.Top, file.Path))
			return err == nil && !changed.Before(i.From) && fsutil.UnchangedSince(v.Top, file.Path, i.Until)
		})
		if inherited {
			st.Ignored = append(st.Ignored, file.Path)
		}
		return inherited
	})
	return err
}
