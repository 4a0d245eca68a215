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

// keptRefs returns the prefix of the session's kept refs. A kept ref holds work that is no longer in any folder:
// files that a rewind replaced, or the files of a folder that was deleted. It is named after its tree, and stays
// after the session is removed.
func keptRefs(w git.Worktree) string { return w.RefPrefix("kept") + "/" }

func keptRef(w git.Worktree, files api.Saved) string { return keptRefs(w) + files.Bytes()[:12] }

// addKeptRef adds a kept ref for a checkpoint. Removing the session deletes the ref if a branch has the same files by
// then.
func addKeptRef(ctx context.Context, w git.Worktree, runner gitcmd.Runner, files api.Saved) error {
	return runner.WithConfig(gitcmd.DurableConfig...).Run(ctx, "update-ref", keptRef(w, files), publicCommitOf(w, runner, files.Commit))
}

// dropRedundantKept deletes the kept refs that have the same files as a commit on a branch or a tag. A caller that
// deletes the session's own branch must do so before this call.
func dropRedundantKept(ctx context.Context, w git.Worktree, runner gitcmd.Runner) error {
	refs, err := runner.Lines(ctx, "for-each-ref", "--format=%(refname)", keptRefs(w))
	if err != nil {
		return err
	}
	for _, ref := range refs {
		redundant, err := isRedundantKept(ctx, w, runner, ref)
		if err == nil && redundant {
			err = runner.Run(ctx, "update-ref", "-d", ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isRedundantKept(ctx context.Context, w git.Worktree, runner gitcmd.Runner, ref string) (bool, error) {
	full, err := resolveFull(ctx, w, runner, ref)
	if err != nil {
		return false, err
	}
	files, err := readCheckpoint(ctx, runner, full)
	if err != nil {
		return false, err
	}
	if committed, err := gitcmd.SameFiles(ctx, runner, files.Head, files.Bytes()); err != nil || !committed {
		return false, err
	}
	return gitcmd.Contains(ctx, runner, files.Head, "--branches", "--tags", "--remotes", "--glob="+w.TrashRef()+"*")
}

// KeepIfDeleted adds a kept ref for the newest checkpoint if the worktree's folder is gone, unless that work has
// landed.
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
	return addKeptRef(ctx, w, runner, newest.Saved)
}

// DeleteAll deletes the session's checkpoints, and returns the kept refs that remain. Files that a kept ref lacks
// because they look like secrets are written below exportDir.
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
