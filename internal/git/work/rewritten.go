package work

import (
	"context"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// branchChange is a change that was put on a branch as the commit To.
type branchChange struct {
	gitcmd.Range
	side string // for a merge, the commit that it merged
	// mayBeEdited also accepts a commit that an amend has changed. It is false for any other branch, where such a
	// commit is more likely to be another landing.
	mayBeEdited bool
}

// isIn reports whether any of the tips has the change, as that commit or as a rewritten one.
func (c branchChange) isIn(ctx context.Context, trees *TreeEditor, tips ...string) (bool, error) {
	if has, err := gitcmd.Contains(ctx, trees.Git, c.To, tips...); err != nil || has {
		return has, err
	}
	return c.isRewrittenIn(ctx, trees, tips...)
}

// isRewrittenIn reports whether any of the tips has a rebased or amended copy of the commit: one with the same
// author and author date, and with the change in its files.
func (c branchChange) isRewrittenIn(ctx context.Context, trees *TreeEditor, tips ...string) (bool, error) {
	originals, err := gitcmd.ListCommits(ctx, trees.Git, strutil.NonEmpty([]string{c.To, c.side}), "--no-walk")
	if err != nil {
		return false, err
	}
	for _, original := range originals {
		if original.ID != c.To || len(original.Parents) != 2 {
			continue
		}
		// A rebase drops a merge commit, and reuses the merged commits if they already have the right parent.
		if has, err := gitcmd.Contains(ctx, trees.Git, original.Parents[1], tips...); err != nil || has {
			return has, err
		}
	}
	later, err := gitcmd.ListCommits(ctx, trees.Git, gitcmd.RevisionRange(tips, []string{c.To}))
	if err != nil {
		return false, err
	}
	for _, commit := range later {
		for _, original := range originals {
			if original.Author != commit.Author {
				continue
			}
			if is, err := c.isRewrittenAs(ctx, trees, commit, original); err != nil || is {
				return is, err
			}
		}
	}
	return false, nil
}

// isRewrittenAs reports whether commit, which has the same author as original, is a copy of the change.
func (c branchChange) isRewrittenAs(ctx context.Context, trees *TreeEditor, commit, original gitcmd.Commit) (bool, error) {
	has, conflicts, err := trees.has(ctx, commit.ID, c.Range)
	switch {
	case err != nil || len(commit.Parents) == 0:
		return has, err
	case has:
		return c.isNewSince(ctx, trees, commit.Parents[0])
	case !c.mayBeEdited || commit.Subject != original.Subject:
		return false, nil
	case conflicts: // An amend has edited the change.
		return true, nil
	case original.Change() != c.Range:
		return false, nil
	}
	// An amend may have removed a part of the change. The commit counts if it still makes the rest.
	parent := commit.Parents[0]
	whole, err := trees.apply(ctx, parent, c.Range, keepOurs)
	if err != nil {
		return false, err
	}
	rest, err := trees.withoutMissing(ctx, parent, commit.ID, whole)
	return err == nil && rest != parent, err
}

// isInFilesOf reports whether tip has received the change in some other way, for example in a squash of several
// commits.
func (c branchChange) isInFilesOf(ctx context.Context, trees *TreeEditor, tip string) (bool, error) {
	if has, _, err := trees.has(ctx, tip, c.Range); err != nil || !has {
		return false, err
	}
	shared, err := gitcmd.MergeBase(ctx, trees.Git, c.From, tip)
	if err != nil || shared == "" {
		return err == nil, err
	}
	return c.isNewSince(ctx, trees, shared)
}

// isNewSince reports whether an earlier commit lacked the change. That distinguishes a branch that received the
// change from one that never needed it: deleting a file also changes nothing on a branch that never had the file.
func (c branchChange) isNewSince(ctx context.Context, trees *TreeEditor, earlier string) (bool, error) {
	had, _, err := trees.has(ctx, earlier, c.Range)
	return err == nil && !had, err
}
