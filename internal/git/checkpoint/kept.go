package checkpoint

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/exclude"
	"github.com/andon/andon/internal/git/work"
)

// A kept ref has work that is in no folder: what a rewind took away, or what was
// in a folder that has been deleted. It is named for its tree, and outlives the session.
func keptRefs(w git.Worktree) string { return w.RefPrefix("kept") + "/" }

func keptRef(w git.Worktree, files api.Saved) string { return keptRefs(w) + files.Bytes()[:12] }

// keep adds a kept ref. Removal drops it if by then a branch has the same files.
func keep(ctx context.Context, w git.Worktree, runner gitcmd.Runner, files api.Saved) error {
	return runner.WithConfig(gitcmd.DurableConfig...).Run(ctx, "update-ref", keptRef(w, files), publicCommitOf(w, runner, files.Commit))
}

// dropRedundantKept deletes the kept refs whose files are those of a commit on a branch or a tag.
// The session's own branch must have been deleted by now, if it is to be.
func dropRedundantKept(ctx context.Context, w git.Worktree, runner gitcmd.Runner) error {
	refs, err := runner.Lines(ctx, "for-each-ref", "--format=%(refname)", keptRefs(w))
	if err != nil {
		return err
	}
	for _, ref := range refs {
		spare, err := isRedundantKept(ctx, w, runner, ref)
		if err == nil && spare {
			err = runner.Run(ctx, "update-ref", "-d", ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isRedundantKept(ctx context.Context, w git.Worktree, runner gitcmd.Runner, ref string) (bool, error) {
	whole, err := resolveFull(ctx, w, runner, ref)
	if err != nil {
		return false, err
	}
	files, err := read(ctx, runner, whole)
	if err != nil {
		return false, err
	}
	if committed, err := gitcmd.SameFiles(ctx, runner, files.Head, files.Bytes()); err != nil || !committed {
		return false, err
	}
	return gitcmd.Contains(ctx, runner, files.Head, "--branches", "--tags", "--remotes", "--glob="+w.TrashRef()+"*")
}

// KeepIfDeleted keeps the newest checkpoint of a worktree whose folder is gone, unless that has landed.
func KeepIfDeleted(ctx context.Context, w git.Worktree, s git.State) error {
	if s.Folder == git.FolderOwned {
		return nil
	}
	runner := gitcmd.InRepo(s.CommonDir)
	newest, err := readNewest(ctx, w, runner)
	if err != nil || newest.Commit == "" {
		return err
	}
	if err := keepBeforeDeletions(ctx, w, runner, newest); err != nil {
		return err
	}
	if landed, err := work.IsSafelyOnTarget(ctx, w, runner, newest.Tree, newest.Head); err != nil || landed {
		return err
	}
	return keep(ctx, w, runner, newest.Saved)
}

// DeleteAll deletes the session's checkpoints, and names the refs that are kept.
// What those lack because it looks like a secret goes to the trash folder.
func DeleteAll(ctx context.Context, w git.Worktree, commonDir, exportDir string) (kept []string, err error) {
	runner := gitcmd.InRepo(commonDir)
	if err := errors.Join(dropRedundantKept(ctx, w, runner), exclude.Drop(ctx, w, commonDir)); err != nil {
		return nil, err
	}
	refs, err := runner.Lines(ctx, "for-each-ref", "--format=%(refname)", refPrefix(w), keptRefs(w))
	if err != nil {
		return nil, err
	}
	var deletions []string
	for _, ref := range refs {
		if strings.HasPrefix(ref, keptRefs(w)) {
			kept = append(kept, ref)
		} else {
			deletions = append(deletions, "delete "+ref)
		}
	}
	for _, ref := range kept {
		if err := exportPrivate(ctx, w, runner, ref, filepath.Join(exportDir, path.Base(ref))); err != nil {
			return nil, err
		}
	}
	if len(deletions) > 0 {
		if err := runner.WithStdin(deletions, "\n").Run(ctx, "update-ref", "--stdin"); err != nil {
			return nil, err
		}
	}
	return kept, dropPrivateStore(w, runner)
}
