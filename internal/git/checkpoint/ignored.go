package checkpoint

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/exclude"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// ignorePlan handles a rewind that changes the ignore rules. If the rules before or after the rewind ignore a file,
// the rewind leaves the file on disk, and the file does not become part of the work.
type ignorePlan struct {
	worktree    git.Worktree
	restoration *restoration

	earlier []string // the paths that are still ignored because of earlier rewinds
	exposed []string // the paths that are ignored now, but not under the checkpoint's rules
}

// planIgnored finds the paths for ignorePlan.exposed. It also adds to r.protected the untracked files that the
// checkpoint's rules ignore.
func planIgnored(ctx context.Context, w git.Worktree, r *restoration, changes []gitcmd.Change) (*ignorePlan, error) {
	p := &ignorePlan{worktree: w, restoration: r}
	var err error
	p.earlier, err = fsutil.LoadGob[[]string](exclude.StillIgnoredFile(w))
	if err != nil {
		return nil, err
	}
	rules := slices.DeleteFunc(slices.Clone(changes), func(file gitcmd.Change) bool {
		return path.Base(file.Path) != ".gitignore" || r.isProtected(file.Path)
	})
	if len(rules) == 0 && len(p.earlier) == 0 {
		return p, nil
	}
	if fsutil.Exists(filepath.Join(r.GitDir, layout.SandboxFile)) {
		if err := fsutil.WriteAtomic(filepath.Join(r.GitDir, layout.RulesChangedFile), nil); err != nil {
			return nil, err
		}
	}
	st, err := r.Status(ctx, "--no-renames", "--ignored=matching")
	if err != nil {
		return nil, err
	}
	var untracked []string
	for _, file := range st.Files {
		if file.Index == "?" {
			untracked = append(untracked, file.Path)
		}
	}
	ignoredAfter, err := exclude.IgnoredUnder(ctx, w, r.View, rules, slices.Concat(st.Ignored, untracked))
	if err != nil {
		return nil, err
	}
	// The checkpoint lacks the files that its rules ignored, although they may have existed at the time.
	isRule := gitcmd.PathsOf(rules)
	for _, name := range untracked {
		if ignoredAfter[name] && !isRule[name] && len(rules) > 0 {
			r.protected[path.Clean(name)] = true
		}
	}
	exposed := slices.DeleteFunc(st.Ignored, func(name string) bool { return ignoredAfter[name] })
	p.exposed, err = p.withoutCheckpointFiles(ctx, exposed, changes)
	return p, err
}

// withoutCheckpointFiles narrows the exposed paths, so that ignoring them hides no file that belongs to the
// checkpoint.
func (p *ignorePlan) withoutCheckpointFiles(ctx context.Context, exposed []string, changes []gitcmd.Change) (narrowed []string, _ error) {
	wanted := map[string]string{}
	folders := map[string]bool{}
	for _, file := range changes {
		if file.Status != "A" {
			continue
		}
		wanted[file.Path] = file.Object
		for dir := path.Dir(file.Path); dir != "."; dir = path.Dir(dir) {
			folders[dir+"/"] = true
		}
	}
	for _, name := range exposed {
		files := []string{name}
		if folders[name] {
			var err error
			files, err = p.restoration.WithIndexCopy().Records(ctx, "ls-files", "-z", "--others", "--", ":(literal)"+name)
			if err != nil {
				return nil, err
			}
		}
		narrowed = append(narrowed, slices.DeleteFunc(files, func(file string) bool {
			return wanted[file] != "" && hasBlob(ctx, p.restoration.View, file, wanted[file])
		})...)
	}
	return narrowed, nil
}

// hasBlob reports whether a path is a regular file with exactly the bytes of a blob.
func hasBlob(ctx context.Context, v *snapshot.View, name, object string) bool {
	if info, err := os.Lstat(filepath.Join(v.Top, name)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	found, _ := v.WithoutIndex().Text(ctx, "hash-object", "--no-filters", "--", name) // An unreadable file does not match.
	return found == object
}

// keepIgnoredDuring runs change, and keeps the exposed paths ignored at every step, so that they are still ignored if
// the process is killed halfway.
func (p *ignorePlan) keepIgnoredDuring(ctx context.Context, change func() error) error {
	if slices.Equal(p.earlier, p.exposed) {
		return change()
	}
	both := strutil.SortedUnique(slices.Concat(p.earlier, p.exposed))
	err := exclude.SetStillIgnored(ctx, p.worktree, p.restoration.GitDir, both)
	if err == nil {
		err = change()
	}
	if err != nil {
		_ = exclude.SetStillIgnored(ctx, p.worktree, p.restoration.GitDir, p.earlier) // If this fails, the extra paths are ones that git ignores anyway.
		return err
	}
	if len(both) == len(p.exposed) {
		return nil
	}
	if err := exclude.SetStillIgnored(ctx, p.worktree, p.restoration.GitDir, p.exposed); err != nil {
		return gitcmd.PartlyWritten(err)
	}
	return nil
}
