package work

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
)

// forkPoint records what a fork started with. The session that it was forked from is its origin. A fork of a fork has
// one forkPoint for each generation, oldest first.
type forkPoint struct {
	// Tree has the files of the checkpoint that the fork was made from.
	Tree string `json:"tree"`
	// Start is the origin's Work.Start at that checkpoint. The change from Start to Tree is the work that the fork
	// shares with its origin.
	Start string `json:"start"`
	// Head is the commit that the origin had checked out at that checkpoint.
	Head string `json:"head,omitempty"`
	// Undone has the ids of the origin's landings that came after the checkpoint, or that a rewind had undone.
	Undone []string `json:"undone,omitempty"`
}

// addShared adds to the start the part of the shared work that the target has received. For example, the origin adds
// a file, is forked, and then lands. The file is then no longer the fork's work, and the fork can edit it without a
// conflict.
func (b *startBuilder) addShared(ctx context.Context, point forkPoint) error {
	if point.Start == b.target {
		return nil
	}
	// No ref holds these two objects, because the tree may have secrets, so `git gc` may have deleted them. Then
	// nothing is added, and an edit of a landed line shows as a conflict.
	for _, object := range []string{point.Start + "^{commit}", point.Tree + "^{tree}"} {
		if found, err := b.Git.Resolve(ctx, object); err != nil || found == "" {
			return err
		}
	}
	atFork := Work{Start: point.Start, Target: b.target}
	pending, err := atFork.Pending(ctx, b.Trees, point.Tree)
	if err != nil || pending.From == point.Start {
		return err
	}
	onTarget := branchChange{Range: gitcmd.Range{From: point.Start, To: pending.From}}
	if arrived, err := onTarget.isInFilesOf(ctx, b.Trees, b.target); err != nil || !arrived {
		return err
	}
	b.commit, err = b.Trees.apply(ctx, b.commit, onTarget.Range, keepOurs)
	return err
}

// forkPointBefore returns the oldest fork point that is from before a landing by an origin. found is false for the
// session's own landings, and for those that its first files already built on.
//
// Only a part of such a landing can be the fork's work. For example, the origin adds A, gets a checkpoint, adds B and
// lands both. A fork from that checkpoint shares A. If it later gets B by merging the base, B is inherited.
func (h *History) forkPointBefore(mark Mark) (point forkPoint, found bool) {
	for _, point := range h.Ledger.Shared {
		if slices.Contains(point.Undone, mark.ID) {
			return point, true
		}
	}
	return forkPoint{}, false
}

// sharedPart returns a commit that makes only the part of a change which the fork's first files have. If `git gc` has
// deleted those files, it returns change.To, so that all of the change counts as work.
func (p forkPoint) sharedPart(ctx context.Context, trees *TreeEditor, change gitcmd.Range) (string, error) {
	if found, err := trees.Git.Resolve(ctx, p.Tree+"^{tree}"); err != nil || found == "" {
		return change.To, err
	}
	return trees.withoutMissing(ctx, change.From, p.Tree, change.To)
}

// localCommitsForFork returns the local commits that a fork counts as its own: those in the history of the tips. For
// one that a rebase or an amend made, it also returns the original, which shows that the session wrote the change.
func (h *History) localCommitsForFork(ctx context.Context, tips []string) (localCommits, error) {
	commits, err := gitcmd.ListCommits(ctx, h.Git, slices.Collect(maps.Keys(h.local)), "--no-walk")
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	var ids []string
	for _, commit := range commits {
		ids = append(ids, commit.ID)
	}
	outside, err := gitcmd.MissingFrom(ctx, h.Git, ids, tips)
	if err != nil {
		return nil, err
	}
	inHistory := func(commit gitcmd.Commit) bool { return !outside[commit.ID] }

	hasCopyInHistory := map[string]bool{} // by identity
	for _, commit := range commits {
		if inHistory(commit) && h.local.isRewrite(commit.ID) {
			hasCopyInHistory[commit.Identity()] = true
		}
	}
	forFork := localCommits{}
	for _, commit := range commits {
		if inHistory(commit) || hasCopyInHistory[commit.Identity()] {
			forFork[commit.ID] = h.local[commit.ID]
		}
	}
	return forFork, nil
}

// PassToFork writes the fork's ledger, so that the fork starts with the work that w had at the checkpoint.
func PassToFork(ctx context.Context, w git.Worktree, checkpoint string, fork git.Worktree) error {
	h, err := ReadHistory(ctx, w, gitcmd.InRepo(w.CommonDir))
	if err != nil {
		return err
	}
	defer h.Close()
	h.Ledger.Undone, err = h.UndoneAt(ctx, checkpoint)
	if err != nil {
		return err
	}
	h.Ledger.Rewound, err = h.RewoundAt(ctx, checkpoint, fork.StartCommit)
	if err != nil {
		return err
	}
	atFork, err := h.Against(ctx, cmp.Or(h.DefaultTarget, fork.StartCommit), fork.StartCommit)
	if err != nil {
		return err
	}
	tree, err := gitcmd.TreeOf(ctx, h.Git, checkpoint)
	if err != nil {
		return err
	}
	local, err := h.localCommitsForFork(ctx, append(h.Marks.Without(h.Ledger.Undone).works(), fork.StartCommit))
	if err != nil {
		return err
	}
	point := forkPoint{Start: atFork.Start, Tree: tree, Head: fork.StartCommit, Undone: h.Ledger.Undone}
	return WriteLedger(fork, Ledger{
		Landings: h.Marks.ids(),
		Undone:   h.Ledger.Undone,
		Rewound:  h.Ledger.Rewound,
		Targets:  h.Ledger.Targets,
		Shared:   append(h.Ledger.Shared, point),
		Made:     local,
		BaseTips: h.pastTips,
		Marks:    h.Marks.each(func(l Mark) string { return l.markCommit }),
	})
}

// AdoptMarks gives a fork its own refs to its origin's landing marks, because the origin may be removed.
func AdoptMarks(ctx context.Context, w git.Worktree) error {
	l, err := ReadLedger(w)
	if err != nil || len(l.Marks) == 0 {
		return err
	}
	var updates []string
	for i, mark := range l.Marks {
		updates = append(updates, markUpdate(w, i+1, mark))
	}
	return gitcmd.InRepo(w.CommonDir).WithConfig(gitcmd.DurableConfig...).WithStdin(updates, "\n").Run(ctx, "update-ref", "--stdin")
}
