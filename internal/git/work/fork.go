package work

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
)

// sharedWork is the unlanded work that a fork started with.
type sharedWork struct {
	Start string `json:"start"`
	Tree  string `json:"tree"`
	Head  string `json:"head,omitempty"`
	// Undone has the origin's landings that Tree does not build on.
	Undone []string `json:"undone,omitempty"`
}

// addShared adds the part of a fork's initial work that the target has received, for example because the fork's
// origin has landed it.
func (b *startBuilder) addShared(ctx context.Context, shared sharedWork) error {
	if shared.Start == b.target {
		return nil
	}
	// No ref holds these two objects, because the tree may have secrets, so `git gc` may have deleted them. Then
	// nothing is added, and an edit of a landed line shows as a conflict.
	for _, object := range []string{shared.Start + "^{commit}", shared.Tree + "^{tree}"} {
		if found, err := b.Git.Resolve(ctx, object); err != nil || found == "" {
			return err
		}
	}
	atFork := Work{Start: shared.Start, Target: b.target}
	pending, err := atFork.Pending(ctx, b.Trees, shared.Tree)
	if err != nil || pending.From == shared.Start {
		return err
	}
	onTarget := branchChange{Range: gitcmd.Range{From: shared.Start, To: pending.From}}
	if arrived, err := onTarget.isInFilesOf(ctx, b.Trees, b.target); err != nil || !arrived {
		return err
	}
	b.commit, err = b.Trees.apply(ctx, b.commit, onTarget.Range, keepOurs)
	return err
}

// forkedBefore returns the work that a fork started with, if the mark records a landing by the fork's origin and this
// work does not build on that landing. Such a landing may hold some of the fork's work, but also what the origin did
// after the fork's checkpoint. For a fork of a fork, it returns the oldest such work.
func (h *History) forkedBefore(mark Mark) (shared sharedWork, found bool) {
	for _, shared := range h.Ledger.Shared {
		if slices.Contains(shared.Undone, mark.ID) {
			return shared, true
		}
	}
	return sharedWork{}, false
}

// partOf returns change.To without the changes that the fork did not start with. If `git gc` has deleted the fork's
// first files, it returns the whole of change.To, so that no work is left out.
func (s sharedWork) partOf(ctx context.Context, trees *TreeEditor, change gitcmd.Range) (string, error) {
	if found, err := trees.Git.Resolve(ctx, s.Tree+"^{tree}"); err != nil || found == "" {
		return change.To, err
	}
	return trees.withoutMissing(ctx, change.From, s.Tree, change.To)
}

// madeUpTo returns the part of h.made that a fork takes over: the commits in the history of the tips, and the
// originals of those that a rebase or an amend copied. The origin's other commits are not the fork's work.
func (h *History) madeUpTo(ctx context.Context, tips []string) (map[string]bool, error) {
	commits, err := gitcmd.ListCommits(ctx, h.Git, slices.Collect(maps.Keys(h.made)), "--no-walk")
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
	copied := map[string]bool{} // by identity
	for _, commit := range commits {
		if !outside[commit.ID] && !h.made[commit.ID] {
			copied[commit.Identity()] = true
		}
	}
	made := map[string]bool{}
	for _, commit := range commits {
		if !outside[commit.ID] || copied[commit.Identity()] {
			made[commit.ID] = h.made[commit.ID]
		}
	}
	return made, nil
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
	made, err := h.madeUpTo(ctx, append(h.Marks.Without(h.Ledger.Undone).works(), fork.StartCommit))
	if err != nil {
		return err
	}
	shared := sharedWork{Start: atFork.Start, Tree: tree, Head: fork.StartCommit, Undone: h.Ledger.Undone}
	return WriteLedger(fork, Ledger{
		Landings: h.Marks.ids(),
		Undone:   h.Ledger.Undone,
		Rewound:  h.Ledger.Rewound,
		Targets:  h.Ledger.Targets,
		Shared:   append(h.Ledger.Shared, shared),
		Made:     made,
		BaseTips: h.pastTips,
		Marks:    h.Marks.each(func(l Mark) string { return l.markCommit }),
	})
}

// AdoptMarks gives a fork its own refs to its origin's marks, because the origin may be removed.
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
