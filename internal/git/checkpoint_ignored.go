package git

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ignorePlan is how a rewind deals with a change of ignore rules. Whichever
// side's rules ignore a file, the rewind leaves it on disk and out of the work.
type ignorePlan struct {
	w Worktree
	r *restoration

	earlier []string // the paths that earlier rewinds keep ignored
	exposed []string // those that are ignored now, and would not be under the checkpoint's rules
}

// planIgnored spares the untracked files that the checkpoint's rules ignore, and finds the exposed ones.
func (w Worktree) planIgnored(ctx context.Context, r *restoration, changes []replacement) (*ignorePlan, error) {
	p := &ignorePlan{w: w, r: r}
	var err error
	p.earlier, err = loadState[[]string](w.stillIgnoredFile())
	if err != nil {
		return nil, err
	}
	rules := slices.DeleteFunc(slices.Clone(changes), func(file replacement) bool {
		return path.Base(file.path) != ".gitignore" || r.isSpared(file.path)
	})
	if len(rules) == 0 && len(p.earlier) == 0 {
		return p, nil
	}
	if exists(filepath.Join(r.gitDir, sandboxFile)) {
		if err := writeWhole(filepath.Join(r.gitDir, rulesChangedFile), nil); err != nil {
			return nil, err
		}
	}
	st, err := r.status(ctx, "--no-renames", "--ignored=matching")
	if err != nil {
		return nil, err
	}
	var untracked []string
	for _, file := range st.files {
		if file.Index == "?" {
			untracked = append(untracked, file.Path)
		}
	}
	ignoredAfter, err := w.ignoredUnder(ctx, r.view, rules, slices.Concat(st.ignored, untracked))
	if err != nil {
		return nil, err
	}
	// Of two commits that differ in .gitignore, one lacks files that were there all along.
	isRule := pathsOf(rules)
	for _, name := range untracked {
		if ignoredAfter[name] && !isRule[name] && len(rules) > 0 {
			r.spared[path.Clean(name)] = true
		}
	}
	exposed := slices.DeleteFunc(st.ignored, func(name string) bool { return ignoredAfter[name] })
	p.exposed, err = p.withoutCheckpointFiles(ctx, exposed, changes)
	return p, err
}

// ignoredUnder reports which of the names git will ignore once the rules are replaced.
// It asks in a folder that has nothing but the .gitignore files as they will be.
func (w Worktree) ignoredUnder(ctx context.Context, v *view, rules []replacement, names []string) (map[string]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	dir := v.file("rules")
	defer os.RemoveAll(dir)
	if err := copyAlongPaths(v.top, dir, ".gitignore", names); err != nil {
		return nil, err
	}
	for _, rule := range rules {
		if err := os.RemoveAll(filepath.Join(dir, rule.path)); err != nil {
			return nil, err
		}
		if strings.HasPrefix(rule.mode, "100") {
			if err := writeBlob(ctx, v.trees(), dir, rule); err != nil {
				return nil, err
			}
		}
	}
	fromSetup, err := setupPaths(v.gitDir)
	if err != nil {
		return nil, err
	}
	excludes, err := w.ignoreRules(ctx, v.gitDir, fromSetup)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(v.file("excludes"), excludes, 0o600); err != nil {
		return nil, err
	}
	asked := make([]string, len(names))
	for i, name := range names {
		asked[i] = "./" + name // A first colon would be taken for magic.
		if strings.HasSuffix(name, "/") {
			// git must find a folder there, and would take a final slash for a file with no name.
			asked[i] = strings.TrimSuffix(asked[i], "/")
			if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
				return nil, err
			}
		}
	}
	found, err := inCheckout(dir, v.gitDir).withIndex(v.file("no-index")).withConfig("core.excludesFile="+v.file("excludes")).
		withStdin(asked, "\x00").records(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	if err != nil && !exitedWith(err, 1) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, name := range found {
		ignored[path.Clean(name)], ignored[path.Clean(name)+"/"] = true, true
	}
	return ignored, nil
}

// withoutCheckpointFiles narrows the exposed paths so that they hide none of the checkpoint's own work.
func (p *ignorePlan) withoutCheckpointFiles(ctx context.Context, exposed []string, changes []replacement) (narrowed []string, _ error) {
	wanted, folders := map[string]string{}, map[string]bool{}
	for _, file := range changes {
		if file.letter != "A" {
			continue
		}
		wanted[file.path] = file.object
		for dir := path.Dir(file.path); dir != "."; dir = path.Dir(dir) {
			folders[dir+"/"] = true
		}
	}
	for _, name := range exposed {
		files := []string{name}
		if folders[name] {
			var err error
			files, err = p.r.mirror().records(ctx, "ls-files", "-z", "--others", "--", ":(literal)"+name)
			if err != nil {
				return nil, err
			}
		}
		narrowed = append(narrowed, slices.DeleteFunc(files, func(file string) bool {
			return wanted[file] != "" && p.r.hasBlob(ctx, file, wanted[file])
		})...)
	}
	return narrowed, nil
}

// hasBlob reports whether a regular file has a blob's bytes.
func (v *view) hasBlob(ctx context.Context, name, object string) bool {
	if info, err := os.Lstat(filepath.Join(v.top, name)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	found, _ := v.trees().text(ctx, "hash-object", "--no-filters", "--", name) // One that can't be read does not.
	return found == object
}

// around keeps the files ignored throughout a change, so that a kill at any step exposes none.
func (p *ignorePlan) around(ctx context.Context, change func() error) error {
	if slices.Equal(p.earlier, p.exposed) {
		return change()
	}
	both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.earlier, p.exposed))))
	err := p.w.setStillIgnored(ctx, p.r.gitDir, both)
	if err == nil {
		err = change()
	}
	if err != nil {
		_ = p.w.setStillIgnored(ctx, p.r.gitDir, p.earlier) // The added paths are ignored anyway.
		return err
	}
	if len(both) == len(p.exposed) {
		return nil
	}
	if err := p.w.setStillIgnored(ctx, p.r.gitDir, p.exposed); err != nil {
		return partlyWritten(err)
	}
	return nil
}

// copyAlongPaths makes the folder to, with every regular file of one name that is in a folder above any of the paths.
func copyAlongPaths(from, to, name string, paths []string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, below := range paths {
		for dir := path.Dir(path.Clean(below)); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			if text := readPlain(filepath.Join(from, dir, name)); text != "" {
				if err := writeBelow(to, path.Join(dir, name), []byte(text+"\n")); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
