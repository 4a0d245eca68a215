package git

import "context"

// sharedWork is the unlanded work that a fork started with.
type sharedWork struct {
	Start string `json:"start"`
	Tree  string `json:"tree"`
}

// addShared adds what the target has got of the work that a fork started with, as when its origin has landed it.
func (b *startBuilder) addShared(ctx context.Context, shared sharedWork) error {
	if shared.Start == b.target {
		return nil
	}
	// No ref holds these two, since the tree may have secrets. Without them, an edit of a landed line conflicts.
	for _, object := range []string{shared.Start + "^{commit}", shared.Tree + "^{tree}"} {
		if found, err := b.git.resolve(ctx, object); err != nil || found == "" {
			return err
		}
	}
	atFork := work{start: shared.Start, target: b.target}
	pending, err := atFork.pending(ctx, b.trees, shared.Tree)
	if err != nil || pending.from == shared.Start {
		return err
	}
	onTarget := branchChange{comparison: comparison{shared.Start, pending.from}}
	if arrived, err := onTarget.isInFilesOf(ctx, b.trees, b.target); err != nil || !arrived {
		return err
	}
	b.commit, err = b.trees.apply(ctx, b.commit, onTarget.comparison, keepOurs)
	return err
}
