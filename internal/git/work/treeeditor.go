package work

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/lib/disk"
)

// TreeEditor adds changes to commits and removes them again, in memory. It runs git in an empty folder, so none of
// the user's merge drivers run. The same edit always produces the same commit. Close it after use.
type TreeEditor struct {
	Git       gitcmd.Runner
	dir       string // made on first use
	removeDir func()
}

// conflictSide is the side that wins where two changes conflict.
type conflictSide int

const (
	keepOurs conflictSide = iota
	keepTheirs
)

// resolvingDrivers are merge drivers that resolve each conflicting hunk for one side. merge-file refuses a binary
// file, so the whole file is then taken from that side.
var resolvingDrivers = map[conflictSide]string{
	keepOurs:   "git merge-file --quiet --ours %A %O %B || true",
	keepTheirs: "git merge-file --quiet --theirs %A %O %B || cp %B %A",
}

const startMessage = "Start of a session's work"

// fixedDate is the date of the editor's commits. It is later than any real commit, because git's history walks
// expect a commit to be newer than its parents.
const fixedDate = "@4102444799 +0000"

func (e *TreeEditor) open() (gitcmd.Runner, error) {
	if e.dir == "" {
		dir, remove, err := disk.TempDir()
		if err != nil {
			return gitcmd.Runner{}, err
		}
		e.dir = dir
		e.removeDir = remove
		if err := os.WriteFile(filepath.Join(dir, ".gitattributes"), []byte("* merge=andon-resolve\n"), 0o600); err != nil {
			return gitcmd.Runner{}, err
		}
	}
	runner := e.Git.WithEnv("GIT_WORK_TREE="+e.dir, "GIT_AUTHOR_DATE="+fixedDate, "GIT_COMMITTER_DATE="+fixedDate).
		WithIndex(filepath.Join(e.dir, "index")).WithConfig("core.attributesFile="+os.DevNull, "core.sparseCheckout=false")
	return runner.WithDir(e.dir), nil
}

func (e *TreeEditor) Close() {
	if e.dir != "" {
		e.removeDir()
		e.dir = ""
	}
}

// apply returns a new commit that adds the change to the commit named onto. If that commit has the change already, it
// is returned as it is.
func (e *TreeEditor) apply(ctx context.Context, onto string, change gitcmd.Range, side conflictSide) (string, error) {
	runner, err := e.open()
	if err != nil {
		return "", err
	}
	ours, theirs, err := gitcmd.CommitSiblings(ctx, runner, change.From, onto, change.To)
	if err != nil {
		return "", err
	}
	tree, err := mergeResolving(ctx, runner, ours, theirs, side)
	if err != nil {
		return "", err
	}
	if same, err := gitcmd.SameFiles(ctx, runner, onto, tree); err != nil || same {
		return onto, err
	}
	return gitcmd.CommitTree(ctx, runner, tree, startMessage, onto)
}

// join merges two commits. The newer one wins a conflict.
func (e *TreeEditor) join(ctx context.Context, older, newer string) (string, error) {
	runner, err := e.open()
	if err != nil {
		return "", err
	}
	tree, err := mergeResolving(ctx, runner, older, newer, keepTheirs)
	if err != nil {
		return "", err
	}
	return gitcmd.CommitTree(ctx, runner, tree, startMessage, older, newer)
}

// has reports whether a commit's files already have a change, and if not, whether they conflict with it.
func (e *TreeEditor) has(ctx context.Context, commit string, change gitcmd.Range) (has, conflicts bool, err error) {
	runner, err := e.open()
	if err != nil {
		return false, false, err
	}
	tree, paths, err := gitcmd.MergeFrom(ctx, runner, change.From, commit, change.To)
	if err != nil || paths != nil {
		return false, paths != nil, err
	}
	has, err = gitcmd.SameFiles(ctx, runner, commit, tree)
	return has, false, err
}

// withoutMissing returns a commit on top of start that has a part of the changes from start to tree: the part that
// target has too. A file that conflicts with the target stays as it is in start.
func (e *TreeEditor) withoutMissing(ctx context.Context, start, target, tree string) (string, error) {
	runner, err := e.open()
	if err != nil {
		return "", err
	}
	merged, conflicts, err := gitcmd.MergeFrom(ctx, runner, start, target, tree)
	if err != nil {
		return "", err
	}
	merged, err = gitcmd.CommitTree(ctx, runner, merged, "Merged")
	if err != nil {
		return "", err
	}
	// The change from the merge back to the target removes exactly what the target lacks.
	result, unresolved, err := gitcmd.MergeFrom(ctx, runner, merged, tree, target)
	if err != nil {
		return "", err
	}
	if conflicts != nil || unresolved != nil {
		// A conflict can involve a rename, so paths other than the listed ones may be wrong too.
		result, err = onlyModifications(ctx, runner, start, result, slices.Concat(conflicts, unresolved))
		if err != nil {
			return "", err
		}
	}
	if same, err := gitcmd.SameFiles(ctx, runner, start, result); err != nil || same {
		return start, err
	}
	return gitcmd.CommitTree(ctx, runner, result, startMessage, start)
}

// mergeResolving merges two commits, and resolves every conflict in favor of one side.
func mergeResolving(ctx context.Context, runner gitcmd.Runner, ours, theirs string, side conflictSide) (string, error) {
	tree, conflicts, err := gitcmd.MergeCommits(ctx, runner, ours, theirs)
	if err != nil || conflicts == nil {
		return tree, err
	}
	tree, conflicts, err = gitcmd.MergeCommits(ctx, runner.WithConfig("merge.andon-resolve.driver="+resolvingDrivers[side]), ours, theirs)
	if err != nil || conflicts == nil {
		return tree, err
	}
	// The remaining conflicts are not about lines. An example is an edit to a deleted file.
	winner := ours
	if side == keepTheirs {
		winner = theirs
	}
	return takeFiles(ctx, runner, tree, winner, func(path, _ string) bool { return isAmong(path, conflicts) })
}

// onlyModifications returns start with tree's version of the files that both have, except the conflicting ones.
func onlyModifications(ctx context.Context, runner gitcmd.Runner, start, tree string, conflicts []string) (string, error) {
	return takeFiles(ctx, runner, start, tree, func(path, status string) bool { return status == "M" && !isAmong(path, conflicts) })
}

// isAmong reports whether a path is one of the conflicts. It also matches the name that git gives a file to move it
// out of a folder's way.
func isAmong(path string, conflicts []string) bool {
	moved, _, _ := strings.Cut(path, "~")
	return slices.Contains(conflicts, path) || slices.Contains(conflicts, moved)
}

// takeFiles returns tree with the chosen paths as they are in source. status is the path's letter in the diff from
// tree to source.
func takeFiles(ctx context.Context, runner gitcmd.Runner, tree, source string, choose func(path, status string) bool) (string, error) {
	entries, err := gitcmd.IndexEntriesBetween(ctx, runner, tree, source, choose)
	if err != nil {
		return "", err
	}
	if err := runner.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := gitcmd.UpdateEntries(ctx, runner, entries); err != nil {
		return "", err
	}
	return runner.Text(ctx, "write-tree")
}
