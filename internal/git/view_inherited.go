package git

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/andon/andon/api"
)

// inheritedFile is in the registration. It lists the ignored files that came from `copy` or `setup`,
// so that they don't turn into the session's work if their ignore rule is deleted.
const inheritedFile = "andon-inherited"

// inheritance is the files at or below some paths that last changed within a period.
type inheritance struct {
	Paths       map[string]bool
	From, Until time.Time
}

// recordInherited adds the files that git ignores now, and that were written in a period.
func recordInherited(ctx context.Context, git runner, gitDir string, from, until time.Time) error {
	ignored, err := git.records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil || len(ignored) == 0 {
		return err
	}
	added := inheritance{Paths: map[string]bool{}, From: from, Until: until}
	for _, name := range ignored {
		added.Paths[path.Clean(name)] = true
	}
	earlier, err := loadState[[]inheritance](filepath.Join(gitDir, inheritedFile))
	if err != nil {
		return err
	}
	return saveState(filepath.Join(gitDir, inheritedFile), append(earlier, added))
}

// recordCopied must be called straight after files were copied into a new worktree.
func recordCopied(ctx context.Context, git runner, gitDir string) error {
	return recordInherited(ctx, git, gitDir, time.Time{}, time.Now())
}

func (i inheritance) covers(name string) bool {
	return name != "." && (i.Paths[name] || i.covers(path.Dir(name)))
}

// discountInherited makes a status treat the inherited files as ignored, until they are changed or staged.
func (v *view) discountInherited(st *status) error {
	if !slices.ContainsFunc(st.files, func(file api.FileStatus) bool { return file.Index == "?" }) {
		return nil
	}
	all, err := loadState[[]inheritance](filepath.Join(v.gitDir, inheritedFile))
	st.files = slices.DeleteFunc(st.files, func(file api.FileStatus) bool {
		inherited := file.Index == "?" && slices.ContainsFunc(all, func(i inheritance) bool {
			if !i.covers(path.Clean(file.Path)) {
				return false
			}
			changed, err := changeTime(filepath.Join(v.top, file.Path))
			return err == nil && !changed.Before(i.From) && unchangedSince(v.top, file.Path, i.Until)
		})
		if inherited {
			st.ignored = append(st.ignored, file.Path)
		}
		return inherited
	})
	return err
}
