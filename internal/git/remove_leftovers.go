package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// leftover is a file or folder that goes to the trash folder instead of into git.
type leftover struct {
	from      string
	to        string // below the bin's ignored or kept folder
	work      bool   // it never expires
	submodule bool   // a submodule's checkout, which is nothing without its repository
}

// findLeftovers walks the folder for everything that the work tree object lacks.
// It does not ask git what is untracked, because git is silent on much: a
// repository in a tracked folder, files in an empty submodule, what it can't read.
func (f *findings) findLeftovers(ctx context.Context, v *view, st status) error {
	held, submodules, err := v.heldPaths(ctx)
	if err != nil {
		return err
	}
	ignored := map[string]bool{}
	for _, name := range st.ignored {
		ignored[strings.TrimSuffix(name, "/")] = true
	}

	var repos, busy, unheld []string
	err = filepath.WalkDir(v.top, func(file string, entry fs.DirEntry, readErr error) error {
		name := strings.TrimPrefix(file, v.top+"/")
		if file == v.top || name == ".git" || ctx.Err() != nil {
			return errors.Join(readErr, ctx.Err())
		}
		item := leftover{from: file, to: filepath.Join(filesDir, name), work: true}
		switch {
		case readErr != nil:
			unheld = append(unheld, name)
		case held[name]:
			return nil
		case ignored[name]:
			item.work = containsRepo(file)
		case submodules[name] && isInside(gitDirOf(file), filepath.Join(v.gitDir, modulesDir)):
			item.work, err = hasChanges(ctx, file, v.file("submodule"))
			if err != nil {
				return err
			}
			item.submodule = true
			if item.work {
				busy = append(busy, name)
			}
		case entry.Name() == ".git", entry.IsDir() && exists(filepath.Join(file, ".git")):
			repos = append(repos, name)
		case entry.Type().IsRegular(), entry.Type() == fs.ModeSymlink:
			unheld = append(unheld, name)
		default:
			return nil // a folder to look into, or a socket or pipe, which has no content
		}
		f.leftovers = append(f.leftovers, item)
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if len(repos) > 0 {
		f.lose("nested repositories: %s", someOf(repos))
	}
	if len(busy) > 0 {
		f.lose("changes in submodules: %s", someOf(busy))
	}
	if len(unheld) > 0 {
		f.lose("files that git can't read or doesn't see: %s", someOf(unheld))
	}
	return err
}

// heldPaths gives the files whose content is in the tree, with the folders above them.
func (v *view) heldPaths(ctx context.Context) (held, submodules map[string]bool, err error) {
	entries, err := v.work().records(ctx, "ls-files", "-z", "--stage")
	held, submodules = map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		_, name, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(entry, gitlinkMode) {
			submodules[name] = true
		} else {
			held[name] = true
		}
		for dir := path.Dir(name); dir != "." && !held[dir]; dir = path.Dir(dir) {
			held[dir] = true
		}
	}
	for _, name := range v.unread {
		delete(held, name)
	}
	return held, submodules, err
}

// containsRepo also says yes for a folder that it can't search.
func containsRepo(root string) bool {
	return filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "objects" && isGitDir(filepath.Dir(file))) {
			return fs.ErrExist
		}
		return err
	}) != nil
}

func isGitDir(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects"))
}

func isInside(path, dir string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if sameFile(path, dir) {
			return true
		}
	}
	return false
}

func hasChanges(ctx context.Context, submodule, scratch string) (bool, error) {
	gitDir := gitDirOf(submodule)
	if !exists(gitDir) {
		return true, nil
	}
	v, err := newView(submodule, gitDir, scratch)
	if err != nil {
		return false, err
	}
	st, err := v.status(ctx, "--ignored=matching")
	return len(st.files) > 0 ||
		slices.ContainsFunc(st.ignored, func(name string) bool { return containsRepo(filepath.Join(submodule, name)) }), err
}

// findSubmoduleRepos looks in the registration, where git keeps the repository
// of each submodule that was ever filled, and would delete it with the worktree.
func (f *findings) findSubmoduleRepos(ctx context.Context, w Worktree, gitDir string) error {
	root := filepath.Join(gitDir, modulesDir)
	if !exists(root) {
		return nil
	}
	first, err := w.firstCommit(ctx, f.git)
	var entries []string
	if first != "" {
		entries, err = f.git.records(ctx, "ls-tree", "-r", "-z", first)
	}
	if err != nil {
		return err
	}
	// A commit that the base pins came from elsewhere, even if no remote branch has it.
	revisions := []string{"HEAD"}
	for _, entry := range entries {
		if strings.HasPrefix(entry, gitlinkMode) {
			revisions = append(revisions, "^"+strings.Fields(entry)[2])
		}
	}

	var unpushed []string
	for _, repo := range reposBelow(root) {
		commit, err := inRepo(repo).withStdin(revisions, "\n").text(ctx,
			"rev-list", "-1", "--ignore-missing", "--stdin", "--branches", "--reflog", "--not", "--remotes")
		if err != nil {
			return err
		}
		if commit != "" {
			unpushed = append(unpushed, strings.TrimPrefix(repo, root+"/"))
		}
	}
	if len(unpushed) > 0 {
		f.lose("unpushed commits in submodules: %s", someOf(unpushed))
	}
	work := len(unpushed) > 0 || slices.ContainsFunc(f.leftovers, func(l leftover) bool { return l.submodule && l.work })
	f.leftovers = append(f.leftovers, leftover{from: root, to: modulesDir, work: work})
	return nil
}

func reposBelow(dir string) (repos []string) {
	if isGitDir(dir) {
		return append(reposBelow(filepath.Join(dir, modulesDir)), dir)
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			repos = append(repos, reposBelow(filepath.Join(dir, entry.Name()))...)
		}
	}
	return repos
}
