package gitcmd

import (
	"context"
	"strings"

	"github.com/andon/andon/api"
)

// usageExitCode is what git exits with for an option that it does not know.
const usageExitCode = 129

// mergeConfig pins the settings that could change the result of a merge.
var mergeConfig = []string{
	"merge.renames=true", "merge.renameLimit=" + renameLimit, "merge.directoryRenames=conflict",
	"merge.conflictStyle=merge", "merge.renormalize=false", "merge.default=text", "diff.algorithm=histogram",
}

// MergeCommits merges two commits in memory. If the merge has conflicts, the tree has conflict markers and conflicts
// is not nil. The list may still be empty, because a conflict between folders names no file.
func MergeCommits(ctx context.Context, runner Runner, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := runner.WithConfig(mergeConfig...).Records(ctx,
		"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	switch {
	case err == nil:
		return out[0], nil, nil
	case ExitedWith(err, usageExitCode):
		return "", nil, api.Unsupported("this git is too old to merge in memory").WithHint("install git 2.38 or newer")
	case len(out) == 0 || !ExitedWith(err, 1):
		return "", nil, err
	}
	conflicts = out[1:]
	for i, name := range conflicts {
		// When a file is in the way of a folder, git renames the file by adding the name of its side.
		conflicts[i] = strings.TrimSuffix(strings.TrimSuffix(name, "~"+ours), "~"+theirs)
	}
	return out[0], conflicts, nil
}

// MergeFrom merges two trees or commits in memory, with the given merge base. It returns the same results as
// MergeCommits.
func MergeFrom(ctx context.Context, runner Runner, mergeBase, ours, theirs string) (tree string, conflicts []string, err error) {
	if mergeBase == ours { // The usual case: the base has not moved.
		tree, err = TreeOf(ctx, runner, theirs)
		return tree, nil, err
	}
	ours, theirs, err = CommitSiblings(ctx, runner, mergeBase, ours, theirs)
	if err != nil {
		return "", nil, err
	}
	return MergeCommits(ctx, runner, ours, theirs)
}

// CommitSiblings commits two trees with the same parent, so that this parent is their merge base.
// Git 2.39 has no option to name the merge base directly.
func CommitSiblings(ctx context.Context, runner Runner, parent, ours, theirs string) (_, _ string, err error) {
	ours, err = CommitTree(ctx, runner, ours, "Ours", parent)
	if err != nil {
		return "", "", err
	}
	theirs, err = CommitTree(ctx, runner, theirs, "Theirs", parent)
	return ours, theirs, err
}

// MergeBase returns the merge base of commit and a merge of all the others, or "" if they share no history.
func MergeBase(ctx context.Context, runner Runner, commit string, others ...string) (string, error) {
	base, err := runner.Text(ctx, append([]string{"merge-base", commit}, others...)...)
	if ExitedWith(err, 1) {
		return "", nil
	}
	return base, err
}
