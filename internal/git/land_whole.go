package git

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/shellquote"
)

// requireSettled refuses a worktree that git is in the middle of changing.
func requireSettled(ctx context.Context, v *view, st status) error {
	var unmerged []string
	for _, file := range st.files {
		if isUnmerged(file) {
			unmerged = append(unmerged, file.Path)
		}
	}
	if operation := operationIn(ctx, v.gitDir); operation != "" {
		return refuse(api.LandConflict, unmerged, "The worktree has a half-done %s. Finish or abort it first.", operation)
	}
	if len(unmerged) > 0 {
		return refuse(api.LandConflict, unmerged, "The worktree has unresolved conflicts. Resolve them, and mark that with `git add`.")
	}
	return nil
}

const nestedAdvice = "The files of a nested repository can't land. Move its .git out of the worktree, and run " +
	"`git rm --cached` on the folder if it was added. To leave it out instead, run that and ignore it."

// requireWhole refuses work of which a part would be missing from what lands.
func requireWhole(ctx context.Context, v *view, st status, work comparison) error {
	if len(v.unread) > 0 {
		return refuse(api.LandError, v.unread, "Some files can't be read, or are being written, so the work would not be whole.")
	}
	for _, file := range st.files {
		if file.Index == "?" && strings.HasSuffix(file.Path, "/") {
			return refuse(api.LandError, []string{file.Path}, nestedAdvice)
		}
	}
	if !v.submodules {
		return nil
	}
	now, err := gitlinks(ctx, v.git, work.to)
	if err != nil {
		return err
	}
	before, err := gitlinks(ctx, v.git, work.from)
	if err != nil {
		return err
	}
	declared, err := declaredSubmodules(ctx, v.git, work.to)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(now)) {
		moved := now[path] != before[path]
		if moved && declared[path] == "" {
			return refuse(api.LandError, []string{path + "/"}, nestedAdvice)
		}
		if err := requireSubmoduleWhole(ctx, v.top, path, now[path], before[path]); err != nil {
			return err
		}
		if moved && v.isUnverifiedPin(ctx, declared[path], path, now[path]) {
			return refuse(api.LandError, []string{path + "/"}, "A submodule that is not checked out was moved to commit %.12s, which its remote may not have. "+
				"Run `git submodule update --init -- %s` at the top of the worktree. If git can't find the commit, first push it from where it was made.",
				now[path], shellquote.Word(path))
		}
	}
	return nil
}

// isUnverifiedPin reports whether a submodule is empty, as in a fork, and none of the
// repository's copies of it shows that a remote has the commit that it is pinned to.
func (v *view) isUnverifiedPin(ctx context.Context, name, path, commit string) bool {
	dir := filepath.Join(v.top, path)
	// A sandbox's submodules are always empty on this side.
	if exists(filepath.Join(dir, ".git")) || exists(filepath.Join(v.gitDir, sandboxFile)) {
		return false
	}
	commonDir := commonDirOf(v.gitDir)
	gitDirs := []string{commonDir}
	worktrees, _ := os.ReadDir(filepath.Join(commonDir, "worktrees")) // There may be none.
	for _, worktree := range worktrees {
		gitDirs = append(gitDirs, filepath.Join(commonDir, "worktrees", worktree.Name()))
	}
	return !slices.ContainsFunc(gitDirs, func(gitDir string) bool {
		module := filepath.Join(gitDir, "modules", name)
		if !filepath.IsLocal(name) || !exists(module) {
			return false
		}
		published, err := isPublished(ctx, inCheckout(dir, module), commit) // It fails in a copy that lacks the commit.
		return err == nil && published
	})
}

// gitlinks returns the commit of each submodule or nested repository in a tree, by path.
func gitlinks(ctx context.Context, git runner, tree string) (map[string]string, error) {
	entries, err := git.records(ctx, "ls-tree", "-r", "-d", "-z", "--full-tree", tree)
	links := map[string]string{}
	for _, entry := range entries { // MODE TYPE OBJECT \t PATH
		if head, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(head, gitlinkMode) {
			links[path] = strings.Fields(head)[2]
		}
	}
	return links, err
}

// declaredSubmodules returns the names of the submodules in a tree's .gitmodules, by path.
func declaredSubmodules(ctx context.Context, git runner, tree string) (map[string]string, error) {
	blob, err := git.resolve(ctx, tree+":.gitmodules")
	if err != nil || blob == "" {
		return nil, err
	}
	paths, err := git.settings(ctx, `^submodule\..*\.path$`, "--blob", blob)
	names := map[string]string{}
	for key, path := range paths {
		names[path] = strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
	}
	return names, err
}

// requireSubmoduleWhole checks the submodule at path, whose commit was before and is now, and those inside it.
func requireSubmoduleWhole(ctx context.Context, top, path, now, before string) error {
	dir := filepath.Join(top, path)
	gitDir := gitDirOf(dir)
	if gitDir == "" && exists(filepath.Join(dir, ".git", "HEAD")) {
		gitDir = filepath.Join(dir, ".git")
	}
	if gitDir == "" {
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			return refuse(api.LandError, []string{path + "/"}, "There are files in a submodule that is not checked out, and git does not see them. "+
				"Move them aside, run `git submodule update --init`, and commit and push them in the submodule.")
		}
		return nil
	}

	git := inCheckout(dir, gitDir)
	changes, err := git.records(ctx, "status", "--porcelain", "-z", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	if len(changes) > 0 {
		return refuse(api.LandError, []string{path + "/"}, "A submodule has changes that are not committed, and they would not land. Commit and push them in the submodule.")
	}
	if now == before {
		return nil
	}
	if stale, err := isStale(ctx, git, now, before); err != nil || stale {
		return cmp.Or(err, refuse(api.LandError, []string{path + "/"}, "A submodule was not updated after a merge, and its old commit would land. "+
			"Run `git update-index --cacheinfo 160000,%s,%s && git submodule update` at the top of the worktree.", before, shellquote.Word(path)))
	}
	published, err := isPublished(ctx, git, now)
	if err != nil {
		return err
	}
	if !published {
		return refuse(api.LandError, []string{path + "/"}, "A submodule is at commit %.12s, which its remote does not have, so nobody else could check it out. "+
			"Push it from the submodule, as with `git push origin HEAD:refs/heads/BRANCH`.", now)
	}
	inner, err := gitlinks(ctx, git, now)
	if err != nil {
		return err
	}
	innerBefore, _ := gitlinks(ctx, git, before) // Without that commit, each counts as changed.
	for _, name := range slices.Sorted(maps.Keys(inner)) {
		if err := requireSubmoduleWhole(ctx, top, path+"/"+name, inner[name], innerBefore[name]); err != nil {
			return err
		}
	}
	return nil
}

// isStale reports whether a submodule is behind the commit that the session inherited,
// and has never been at that one. `git commit -a` after a merge then records the old commit.
func isStale(ctx context.Context, git runner, now, inherited string) (bool, error) {
	if inherited == "" || commitIfNeverAt(ctx, git.Dir(), inherited) == "" {
		return false, nil
	}
	if fetched, err := git.resolve(ctx, inherited+"^{commit}"); err != nil || fetched == "" {
		return err == nil, err
	}
	return contains(ctx, git, now, inherited)
}

// isPublished reports whether a commit came from a remote or was pushed to one, without asking the network.
func isPublished(ctx context.Context, git runner, commit string) (bool, error) {
	if pushed, err := contains(ctx, git, commit, "--remotes"); err != nil || pushed {
		return pushed, err
	}
	// A fetched tag may be on no branch. A local one names a commit that the reflog shows was made here.
	if tagged, err := contains(ctx, git, commit, "--tags"); err != nil || !tagged {
		return false, err
	}
	logs, err := readReflogs(ctx, git, []string{"HEAD"})
	return !slices.ContainsFunc(logs["HEAD"], func(entry reflogEntry) bool {
		return entry.commit == commit && entry.MadeCommit()
	}), err
}

// newSecrets lists the files that look like secrets among those that the landing
// would add: to the files of the target and, unless it squashes, to its history.
func (l Landing) newSecrets(ctx context.Context, git runner, w work, change comparison) ([]string, error) {
	secrets, err := newSecrets(ctx, git, change.from, change.to)
	if err != nil || len(w.own) == 0 || l.Request.Strategy == api.Squash && !l.Request.PullRequest {
		return secrets, err
	}
	inHistory, err := newSecretsInCommits(ctx, git, append([]string{"--no-walk"}, w.own...)...)
	return slices.Compact(slices.Sorted(slices.Values(append(secrets, inHistory...)))), err
}

func (l Landing) requireSecretsAllowed(ctx context.Context, git runner, w work, change comparison) error {
	secrets, err := l.newSecrets(ctx, git, w, change)
	secrets = slices.DeleteFunc(secrets, func(secret string) bool {
		return slices.ContainsFunc(l.Request.AllowSecrets, func(allowed string) bool { return filepath.Clean(allowed) == asUTF8(secret) })
	})
	if err != nil || len(secrets) == 0 {
		return err
	}
	inCommits := "land by squash"
	if l.Request.PullRequest {
		inCommits = "take it out of them, since a pull request has them all"
	}
	return refuse(api.LandSecrets, secrets, "These new files look like secrets. Allow each of them to land, "+
		"or delete it, or ignore it and run `git rm --cached` on it. If it is in one of the session's commits, %s.", inCommits)
}
