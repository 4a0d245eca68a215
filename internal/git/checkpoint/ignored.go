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
)

// ignorePlan is how a rewind deals with a change of ignore rules. Whichever
// side's rules ignore a file, the rewind leaves it on disk and out of the work.
type ignorePlan struct {
	w git.Worktree
	r *restoration

	earlier []string // the paths that earlier rewinds keep ignored
	exposed []string // those that are ignored now, and would not be under the checkpoint's rules
}

// planIgnored spares the untracked files that the checkpoint's rules ignore, and finds the exposed ones.
func planIgnored(ctx context.Context, w git.Worktree, r *restoration, changes []gitcmd.Change) (*ignorePlan, error) {
	p := &ignorePlan{w: w, r: r}
	var err error
	p.earlier, err = fsutil.LoadGob[[]string](exclude.StillIgnoredFile(w))
	if err != nil {
		return nil, err
	}
	rules := slices.DeleteFunc(slices.Clone(changes), func(file gitcmd.Change) bool {
		return path.Base(file.Path) != ".gitignore" || r.isSpared(file.Path)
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
	// Of two commits that differ in .gitignore, one lacks files that were there all along.
	isRule := gitcmd.PathsOf(rules)
	for _, name := range untracked {
		if ignoredAfter[name] && !isRule[name] && len(rules) > 0 {
			r.spared[path.Clean(name)] = true
		}
	}
	exposed := slices.DeleteFunc(st.Ignored, func(name string) bool { return ignoredAfter[name] })
	p.exposed, err = p.withoutCheckpointFiles(ctx, exposed, changes)
	return p, err
}

// withoutCheckpointFiles narrows the exposed paths so that they hide none of the checkpoint's own work.
func (p *ignorePlan) withoutCheckpointFiles(ctx context.Context, exposed []string, changes []gitcmd.Change) (narrowed []string, _ error) {
	wanted, folders := map[string]string{}, map[string]bool{}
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
			files, err = p.r.WithIndexCopy().Records(ctx, "ls-files", "-z", "--others", "--", ":(literal)"+name)
			if err != nil {
				return nil, err
			}
		}
		narrowed = append(narrowed, slices.DeleteFunc(files, func(file string) bool {
			return wanted[file] != "" && hasBlob(ctx, p.r.View, file, wanted[file])
		})...)
	}
	return narrowed, nil
}

// hasBlob reports whether a regular file has a blob's bytes.
func hasBlob(ctx context.Context, v *snapshot.View, name, object string) bool {
	if info, err := os.Lstat(filepath.Join(v.Top, name)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	found, _ := v.WithoutIndex().Text(ctx, "hash-object", "--no-filters", "--", name) // One that can't be read does not.
	return found == object
}

// around keeps the files ignored throughout a change, so that a kill at any step exposes none.
func (p *ignorePlan) around(ctx context.Context, change func() error) error {
	if slices.Equal(p.earlier, p.exposed) {
		return change()
	}
	both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.earlier, p.exposed))))
	err := exclude.SetStillIgnored(ctx, p.w, p.r.GitDir, both)
	if err == nil {
		err = change()
	}
	if err != nil {
		_ = exclude.SetStillIgnored(ctx, p.w, p.r.GitDir, p.earlier) // The added paths are ignored anyway.
		return err
	}
	if len(both) == len(p.exposed) {
		return nil
	}
	if err := exclude.SetStillIgnored(ctx, p.w, p.r.GitDir, p.exposed); err != nil {
		return gitcmd.PartlyWritten(err)
	}
	return nil
}
