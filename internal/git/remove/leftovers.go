package remove

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
)

// leftover is a file or folder that goes to the trash folder, because it can't be committed, or must not be, like a
// secret.
type leftover struct {
	from      string
	to        string // the path below the trash's ignored or kept folder
	work      bool   // it goes to the kept folder, which never expires
	submodule bool   // it is a submodule's checkout, which is useless without the submodule's repository
}

// findLeftovers walks the folder to find everything that the view's tree lacks. It does not ask git for the
// untracked files, because git omits several kinds: a repository in a tracked folder, files in an empty submodule,
// and files that it can't read.
func (f *findings) findLeftovers(ctx context.Context, v *snapshot.View, st snapshot.Status) error {
	inTree, submodules, err := pathsInTree(ctx, v)
	if err != nil {
		return err
	}
	ignored := map[string]bool{}
	for _, name := range st.Ignored {
		ignored[strings.TrimSuffix(name, "/")] = true
	}

	var repos, changed, unseen []string
	err = filepath.WalkDir(v.Top, func(file string, entry fs.DirEntry, readErr error) error {
		name := strings.TrimPrefix(file, v.Top+"/")
		if file == v.Top || name == ".git" || ctx.Err() != nil {
			return errors.Join(readErr, ctx.Err())
		}
		item := leftover{from: file, to: filepath.Join(filesDir, name), work: true}
		switch {
		case readErr != nil:
			unseen = append(unseen, name)
		case inTree[name]:
			return nil
		case ignored[name]:
			item.work = containsRepo(file)
		case submodules[name] && isInside(layout.GitDirOf(file), filepath.Join(v.GitDir, modulesDir)):
			item.work, err = hasChanges(ctx, file, v.File("submodule"))
			if err != nil {
				return err
			}
			item.submodule = true
			if item.work {
				changed = append(changed, name)
			}
		case entry.Name() == ".git", entry.IsDir() && fsutil.Exists(filepath.Join(file, ".git")):
			repos = append(repos, name)
		case entry.Type().IsRegular(), entry.Type() == fs.ModeSymlink:
			unseen = append(unseen, name)
		default:
			return nil // a folder to descend into, or a socket or pipe, which has no content
		}
		f.leftovers = append(f.leftovers, item)
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if len(repos) > 0 {
		f.addLoss("nested repositories: %s", strutil.Abbreviate(repos))
	}
	if len(changed) > 0 {
		f.addLoss("changes in submodules: %s", strutil.Abbreviate(changed))
	}
	if len(unseen) > 0 {
		f.addLoss("files that git can't read or doesn't see: %s", strutil.Abbreviate(unseen))
	}
	return err
}

// pathsInTree returns the files whose content is in the view's tree, with the folders above them, and the
// submodules.
func pathsInTree(ctx context.Context, v *snapshot.View) (inTree, submodules map[string]bool, err error) {
	entries, err := v.WithWorkIndex().Records(ctx, "ls-files", "-z", "--stage")
	inTree = map[string]bool{}
	submodules = map[string]bool{}
	for _, entry := range entries {
		_, name, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(entry, gitcmd.GitlinkMode) {
			submodules[name] = true
		} else {
			inTree[name] = true
		}
		for dir := path.Dir(name); dir != "." && !inTree[dir]; dir = path.Dir(dir) {
			inTree[dir] = true
		}
	}
	for _, name := range v.Unread {
		delete(inTree, name)
	}
	return inTree, submodules, err
}

// containsRepo reports whether there is a repository at or below root. It also reports true if it can't search
// everywhere.
func containsRepo(root string) bool {
	err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "objects" && isGitDir(filepath.Dir(file))) {
			return fs.ErrExist
		}
		return err
	})
	return err != nil
}

func isGitDir(dir string) bool {
	return fsutil.Exists(filepath.Join(dir, "HEAD")) && fsutil.Exists(filepath.Join(dir, "objects"))
}

func isInside(path, dir string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if fsutil.SameFile(path, dir) {
			return true
		}
	}
	return false
}

// hasChanges reports whether a submodule has uncommitted changes, or a repository among its ignored files.
func hasChanges(ctx context.Context, submodule, scratch string) (bool, error) {
	gitDir := layout.GitDirOf(submodule)
	if !fsutil.Exists(gitDir) {
		return true, nil
	}
	v, err := snapshot.New(submodule, gitDir, scratch)
	if err != nil {
		return false, err
	}
	st, err := v.Status(ctx, "--ignored=matching")
	return len(st.Files) > 0 ||
		slices.ContainsFunc(st.Ignored, func(name string) bool { return containsRepo(filepath.Join(submodule, name)) }), err
}

// findSubmoduleRepos adds the submodules' repositories to the leftovers. Git keeps them in the registration, and
// would delete them with the worktree.
func (f *findings) findSubmoduleRepos(ctx context.Context, w git.Worktree, gitDir string) error {
	root := filepath.Join(gitDir, modulesDir)
	if !fsutil.Exists(root) {
		return nil
	}
	first, err := work.FirstCommit(ctx, w, f.git)
	var entries []string
	if first != "" {
		entries, err = f.git.Records(ctx, "ls-tree", "-r", "-z", first)
	}
	if err != nil {
		return err
	}
	// A commit that the base pins came from elsewhere, even if no remote-tracking branch has it.
	revisions := []string{"HEAD"}
	for _, entry := range entries {
		if strings.HasPrefix(entry, gitcmd.GitlinkMode) {
			revisions = append(revisions, "^"+strings.Fields(entry)[2])
		}
	}

	var unpushed []string
	for _, repo := range reposBelow(root) {
		commit, err := gitcmd.InRepo(repo).WithStdin(revisions, "\n").Text(ctx,
			"rev-list", "-1", "--ignore-missing", "--stdin", "--branches", "--reflog", "--not", "--remotes")
		if err != nil {
			return err
		}
		if commit != "" {
			unpushed = append(unpushed, strings.TrimPrefix(repo, root+"/"))
		}
	}
	if len(unpushed) > 0 {
		f.addLoss("unpushed commits in submodules: %s", strutil.Abbreviate(unpushed))
	}
	isWork := len(unpushed) > 0 || slices.ContainsFunc(f.leftovers, func(l leftover) bool { return l.submodule && l.work })
	f.leftovers = append(f.leftovers, leftover{from: root, to: modulesDir, work: isWork})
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
