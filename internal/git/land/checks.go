package land

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/secretscan"
	"github.com/andon/andon/internal/git/internal/snapshot"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/git/work"
	"github.com/andon/andon/internal/lib/shellquote"
)

// requireNoOperation refuses a worktree that has a half-done operation or unresolved conflicts.
func requireNoOperation(ctx context.Context, v *snapshot.View, st snapshot.Status) error {
	var unmerged []string
	for _, file := range st.Files {
		if snapshot.IsUnmerged(file) {
			unmerged = append(unmerged, file.Path)
		}
	}
	if operation := gitcmd.OperationIn(ctx, v.GitDir); operation != "" {
		return refuse(api.LandConflict, unmerged, "The worktree has a half-done %s. Finish or abort it first.", operation)
	}
	if len(unmerged) > 0 {
		return refuse(api.LandConflict, unmerged, "The worktree has unresolved conflicts. Resolve them, and mark that with `git add`.")
	}
	return nil
}

const nestedAdvice = "The files of a nested repository can't land. Move its .git out of the worktree, and run " +
	"`git rm --cached` on the folder if it was added. To leave it out instead, run that and ignore it."

// requireComplete refuses work if a part of it would be missing from what lands: an unreadable file, a nested
// repository, or a submodule's unpublished changes.
func requireComplete(ctx context.Context, v *snapshot.View, st snapshot.Status, change gitcmd.Range) error {
	if len(v.Unread) > 0 {
		return refuse(api.LandError, v.Unread, "Some files can't be read, or are being written, so the work would not be whole.")
	}
	for _, file := range st.Files {
		if file.Index == "?" && strings.HasSuffix(file.Path, "/") {
			return refuse(api.LandError, []string{file.Path}, nestedAdvice)
		}
	}
	if !v.HasSubmodules {
		return nil
	}
	now, err := gitlinks(ctx, v.Git, change.To)
	if err != nil {
		return err
	}
	before, err := gitlinks(ctx, v.Git, change.From)
	if err != nil {
		return err
	}
	declared, err := declaredSubmodules(ctx, v.Git, change.To)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(now)) {
		moved := now[path] != before[path]
		if moved && declared[path] == "" {
			return refuse(api.LandError, []string{path + "/"}, nestedAdvice)
		}
		if err := requireSubmoduleComplete(ctx, v.Top, path, now[path], before[path]); err != nil {
			return err
		}
		if moved && isUnverifiedPin(ctx, v, declared[path], path, now[path]) {
			return refuse(api.LandError, []string{path + "/"}, "A submodule that is not checked out was moved to commit %.12s, which its remote may not have. "+
				"Run `git submodule update --init -- %s` at the top of the worktree. If git can't find the commit, first push it from where it was made.",
				now[path], shellquote.Word(path))
		}
	}
	return nil
}

// findSecrets returns the files that look like secrets among those that the landing would add to the target's files.
// Unless the landing squashes, it also checks each commit that would enter the target's history.
func findSecrets(ctx context.Context, l Landing, runner gitcmd.Runner, w work.Work, change gitcmd.Range) ([]string, error) {
	secrets, err := secretscan.Added(ctx, runner, change.From, change.To)
	if err != nil || len(w.Own) == 0 || l.Request.Strategy == api.Squash && !l.Request.PullRequest {
		return secrets, err
	}
	inHistory, err := secretscan.AddedInCommits(ctx, runner, append([]string{"--no-walk"}, w.Own...)...)
	return strutil.SortedUnique(append(secrets, inHistory...)), err
}

// requireSecretsAllowed refuses work with new secrets, unless the request allows each of them by name.
func requireSecretsAllowed(ctx context.Context, l Landing, runner gitcmd.Runner, w work.Work, change gitcmd.Range) error {
	secrets, err := findSecrets(ctx, l, runner, w, change)
	secrets = slices.DeleteFunc(secrets, func(secret string) bool {
		return slices.ContainsFunc(l.Request.AllowSecrets, func(allowed string) bool { return filepath.Clean(allowed) == strutil.ValidUTF8(secret) })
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
