package gitcmd

import (
	"context"
	"strings"

	"github.com/andon/andon/api"
)

var mergeConfig = []string{
	"merge.renames=true", "merge.renameLimit=" + renameLimit, "merge.directoryRenames=conflict",
	"merge.conflictStyle=merge", "merge.renormalize=false", "merge.default=text", "diff.algorithm=histogram",
}

// MergeCommits merges in memory. The tree has markers if conflicts is not nil,
// which it may be with no path in it: some conflicts are between folders.
func MergeCommits(ctx context.Context, runner Runner, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := runner.WithConfig(mergeConfig...).Records(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	switch {
	case err == nil:
		return out[0], nil, nil
	case ExitedWith(err, 129):
		return "", nil, api.Unsupported("this git is too old to merge in memory").WithHint("install git 2.38 or newer")
	case len(out) == 0 || !ExitedWith(err, 1):
		return "", nil, err
	}
	conflicts = out[1:]
	for i, name := range conflicts {
		// git moves a file out of a folder's way by adding its side's name.
		conflicts[i] = strings.TrimSuffix(strings.TrimSuffix(name, "~"+ours), "~"+theirs)
	}
	return out[0], conflicts, nil
}

// MergeFrom merges with from as the merge base.
func MergeFrom(ctx context.Context, runner Runner, from, ours, theirs string) (tree string, conflicts []string, err error) {
	if from == ours { // The usual case: the base has not moved.
		tree, err = TreeOf(ctx, runner, theirs)
		return tree, nil, err
	}
	ours, theirs, err = CommitSiblings(ctx, runner, from, ours, theirs)
	if err != nil {
		return "", nil, err
	}
	return MergeCommits(ctx, runner, ours, theirs)
}

// CommitSiblings commits two trees on top of from, which makes it their merge base: git 2.39 has no option for that.
func CommitSiblings(ctx context.Context, runner Runner, from, ours, theirs string) (_, _ string, err error) {
	ours, err = CommitTree(ctx, runner, ours, "Ours", from)
	if err != nil {
		return "", "", err
	}
	theirs, err = CommitTree(ctx, runner, theirs, "Theirs", from)
	return ours, theirs, err
}

// MergeBase is between commit and a merge of all the others, or "" if they are unrelated.
func MergeBase(ctx context.Context, runner Runner, commit string, others ...string) (string, error) {
	base, err := runner.Text(ctx, append([]string{"merge-base", commit}, others...)...)
	if ExitedWith(err, 1) {
		return "", nil
	}
	return base, err
}
