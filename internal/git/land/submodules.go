package land

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/lib/shellquote"
)

// isUnverifiedPin reports whether a submodule is empty, as in a fork, and its commit may be missing from the remote.
// It looks for evidence of that commit on a remote in every copy of the submodule that the repository has.
func isUnverifiedPin(ctx context.Context, v *snapshot.View, name, path, commit string) bool {
	dir := filepath.Join(v.Top, path)
	// The submodules of a sandboxed session are always empty outside the sandbox.
	if fsutil.Exists(filepath.Join(dir, ".git")) || fsutil.Exists(filepath.Join(v.GitDir, layout.SandboxFile)) {
		return false
	}
	commonDir := layout.CommonDirOf(v.GitDir)
	gitDirs := []string{commonDir}
	worktrees, _ := os.ReadDir(filepath.Join(commonDir, "worktrees")) // There may be none.
	for _, worktree := range worktrees {
		gitDirs = append(gitDirs, filepath.Join(commonDir, "worktrees", worktree.Name()))
	}
	return !slices.ContainsFunc(gitDirs, func(gitDir string) bool {
		module := filepath.Join(gitDir, "modules", name)
		if !filepath.IsLocal(name) || !fsutil.Exists(module) {
			return false
		}
		// This fails in a copy that lacks the commit.
		published, err := isPublished(ctx, gitcmd.InCheckout(dir, module), commit)
		return err == nil && published
	})
}

// gitlinks returns the commit of each submodule or nested repository in a tree, by path.
func gitlinks(ctx context.Context, runner gitcmd.Runner, tree string) (map[string]string, error) {
	entries, err := runner.Records(ctx, "ls-tree", "-r", "-d", "-z", "--full-tree", tree)
	links := map[string]string{}
	for _, entry := range entries { // MODE TYPE OBJECT \t PATH
		if head, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(head, gitcmd.GitlinkMode) {
			links[path] = strings.Fields(head)[2]
		}
	}
	return links, err
}

// declaredSubmodules returns the names of the submodules in a tree's .gitmodules, by path.
func declaredSubmodules(ctx context.Context, runner gitcmd.Runner, tree string) (map[string]string, error) {
	blob, err := runner.Resolve(ctx, tree+":.gitmodules")
	if err != nil || blob == "" {
		return nil, err
	}
	paths, err := runner.Settings(ctx, `^submodule\..*\.path$`, "--blob", blob)
	names := map[string]string{}
	for key, path := range paths {
		names[path] = strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
	}
	return names, err
}

// requireSubmoduleComplete refuses if the submodule at path, or one inside it, has changes that others could not
// check out. before and now are its commits at the start and the end of the work.
func requireSubmoduleComplete(ctx context.Context, top, path, now, before string) error {
	dir := filepath.Join(top, path)
	gitDir := layout.GitDirOf(dir)
	if gitDir == "" && fsutil.Exists(filepath.Join(dir, ".git", "HEAD")) {
		gitDir = filepath.Join(dir, ".git")
	}
	if gitDir == "" {
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			return refuse(api.LandError, []string{path + "/"}, "There are files in a submodule that is not checked out, and git does not see them. "+
				"Move them aside, run `git submodule update --init`, and commit and push them in the submodule.")
		}
		return nil
	}

	runner := gitcmd.InCheckout(dir, gitDir)
	changes, err := runner.Records(ctx, "status", "--porcelain", "-z", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		return refuse(api.LandError, []string{path + "/"}, "A submodule has changes that are not committed, and they would not land. Commit and push them in the submodule.")
	}
	if now == before {
		return nil
	}
	if stale, err := isStale(ctx, runner, now, before); err != nil || stale {
		return cmp.Or(err, refuse(api.LandError, []string{path + "/"}, "A submodule was not updated after a merge, and its old commit would land. "+
			"Run `git update-index --cacheinfo 160000,%s,%s && git submodule update` at the top of the worktree.", before, shellquote.Word(path)))
	}
	published, err := isPublished(ctx, runner, now)
	if err != nil {
		return err
	}
	if !published {
		return refuse(api.LandError, []string{path + "/"}, "A submodule is at commit %.12s, which its remote does not have, so nobody else could check it out. "+
			"Push it from the submodule, as with `git push origin HEAD:refs/heads/BRANCH`.", now)
	}
	inner, err := gitlinks(ctx, runner, now)
	if err != nil {
		return err
	}
	innerBefore, _ := gitlinks(ctx, runner, before) // If that commit is missing, every inner submodule counts as changed.
	for _, name := range slices.Sorted(maps.Keys(inner)) {
		if err := requireSubmoduleComplete(ctx, top, path+"/"+name, inner[name], innerBefore[name]); err != nil {
			return err
		}
	}
	return nil
}

// isStale reports whether a submodule is behind the commit that the session inherited, and has never been at that
// commit. After a merge, `git commit -a` then records the old commit by mistake.
func isStale(ctx context.Context, runner gitcmd.Runner, now, inherited string) (bool, error) {
	if inherited == "" || snapshot.CommitIfNeverAt(ctx, runner.Dir(), inherited) == "" {
		return false, nil
	}
	if fetched, err := runner.Resolve(ctx, inherited+"^{commit}"); err != nil || fetched == "" {
		return err == nil, err
	}
	return gitcmd.Contains(ctx, runner, now, inherited)
}

// isPublished reports whether a commit came from a remote or was pushed to one. It does not contact the remote.
func isPublished(ctx context.Context, runner gitcmd.Runner, commit string) (bool, error) {
	if pushed, err := gitcmd.Contains(ctx, runner, commit, "--remotes"); err != nil || pushed {
		return pushed, err
	}
	// A commit that is only under a tag counts as fetched, unless the reflog shows that it was made here.
	if tagged, err := gitcmd.Contains(ctx, runner, commit, "--tags"); err != nil || !tagged {
		return false, err
	}
	logs, err := gitcmd.ReadReflogs(ctx, runner, []string{"HEAD"})
	return !slices.ContainsFunc(logs["HEAD"], func(entry gitcmd.ReflogEntry) bool {
		return entry.Commit == commit && entry.MadeCommit()
	}), err
}
