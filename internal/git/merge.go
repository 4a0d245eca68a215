package git

import (
	"context"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

var mergeConfig = []string{
	"merge.renames=true", "merge.renameLimit=" + renameLimit, "merge.directoryRenames=conflict",
	"merge.conflictStyle=merge", "merge.renormalize=false", "merge.default=text", "diff.algorithm=histogram",
}

// mergeCommits merges in memory. The tree has markers if conflicts is not nil,
// which it may be with no path in it: some conflicts are between folders.
func mergeCommits(ctx context.Context, git runner, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := git.withConfig(mergeConfig...).records(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	switch {
	case err == nil:
		return out[0], nil, nil
	case exitedWith(err, 129):
		return "", nil, api.Unsupported("this git is too old to merge in memory").WithHint("install git 2.38 or newer")
	case len(out) == 0 || !exitedWith(err, 1):
		return "", nil, err
	}
	conflicts = out[1:]
	for i, name := range conflicts {
		// git moves a file out of a folder's way by adding its side's name.
		conflicts[i] = strings.TrimSuffix(strings.TrimSuffix(name, "~"+ours), "~"+theirs)
	}
	return out[0], conflicts, nil
}

// mergeFrom merges with from as the merge base.
func mergeFrom(ctx context.Context, git runner, from, ours, theirs string) (tree string, conflicts []string, err error) {
	if from == ours { // The usual case: the base has not moved.
		tree, err = treeOf(ctx, git, theirs)
		return tree, nil, err
	}
	ours, theirs, err = siblings(ctx, git, from, ours, theirs)
	if err != nil {
		return "", nil, err
	}
	return mergeCommits(ctx, git, ours, theirs)
}

// siblings commits two trees on top of from, which makes it their merge base: git 2.39 has no option for that.
func siblings(ctx context.Context, git runner, from, ours, theirs string) (_, _ string, err error) {
	ours, err = commitTree(ctx, git, ours, "Ours", from)
	if err != nil {
		return "", "", err
	}
	theirs, err = commitTree(ctx, git, theirs, "Theirs", from)
	return ours, theirs, err
}

// commitTree commits a tree, or a commit's, for our own use.
func commitTree(ctx context.Context, git runner, tree, message string, parents ...string) (string, error) {
	return writeCommit(ctx, git, "--no-gpg-sign", tree, message, parents)
}

func writeCommit(ctx context.Context, git runner, signing, tree, message string, parents []string) (string, error) {
	args := []string{"commit-tree", signing}
	for i, parent := range parents {
		if parent != "" && slices.Index(parents, parent) == i {
			args = append(args, "-p", parent)
		}
	}
	return git.withStdin([]string{strings.TrimSpace(message)}, "\n").text(ctx, append(args, tree+"^{tree}")...)
}

// contains reports whether commit is in the history of any of the tips.
func contains(ctx context.Context, git runner, commit string, tips ...string) (bool, error) {
	lacking, err := countCommits(ctx, git, commit, tips...)
	return err == nil && lacking == 0, err
}

// sameFiles compares two commits or trees.
func sameFiles(ctx context.Context, git runner, a, b string) (bool, error) {
	if a == "" || b == "" {
		return false, nil
	}
	trees, err := git.lines(ctx, "rev-parse", a+"^{tree}", b+"^{tree}")
	return err == nil && trees[0] == trees[1], err
}
