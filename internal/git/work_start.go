package git

import (
	"context"
	"slices"
)

// startBuilder builds the start of a session's work, step by step. The steps are described on type work.
type startBuilder struct {
	*history
	target   string
	frontier []string // the newest inherited commits; those that the target has come last
	commit   string   // the start so far
}

// addInherited makes steps 1 to 3.
func (b *startBuilder) addInherited(ctx context.Context, commits sortedCommits, landed landings) (err error) {
	if err := b.mergeFrontier(ctx); err != nil {
		return err
	}
	if err := b.removeOwn(ctx, landed, commits.buried); err != nil {
		return err
	}
	for _, copied := range commits.copies {
		b.commit, err = b.trees.apply(ctx, b.commit, copied, keepOurs)
		if err != nil {
			return err
		}
	}
	return nil
}

// addOwnLanded makes step 4. carried reports that the files have landed changes which the base has removed.
func (b *startBuilder) addOwnLanded(ctx context.Context, commits sortedCommits, included landings) (carried bool, _ error) {
	ahead, err := b.notTakenIn(ctx, included, b.frontier...)
	if err != nil {
		return false, err
	}
	if takenIn := included[:len(included)-len(ahead)]; len(takenIn) > 0 {
		carried, err = b.addCarried(ctx, takenIn, commits.above)
		if err != nil {
			return false, err
		}
	}
	if err := b.addLanded(ctx, ahead); err != nil {
		return false, err
	}
	for _, shared := range b.ledger.Shared {
		if err := b.addShared(ctx, shared); err != nil {
			return false, err
		}
	}
	return carried, nil
}

// mergeFrontier has more than one commit to merge only if the session holds both an old and a rewritten base.
func (b *startBuilder) mergeFrontier(ctx context.Context) (err error) {
	b.commit = b.frontier[0]
	for _, newer := range b.frontier[1:] {
		b.commit, err = b.trees.join(ctx, b.commit, newer)
		if err != nil {
			return err
		}
	}
	return nil
}

// removeOwn takes out the session's changes that reached a branch and came back with it,
// but that the target lacks. They are work again, or they are work for this target.
func (b *startBuilder) removeOwn(ctx context.Context, landed landings, buried []logEntry) error {
	for _, mark := range slices.Backward(b.marks) {
		if err := b.removeLanding(ctx, mark, landed); err != nil {
			return err
		}
	}
	if len(buried) == 0 {
		return nil
	}

	// The rest were merged by hand.
	unmarked, err := missingFrom(ctx, b.git, b.frontier, append(b.marks.works(), b.target))
	if err != nil {
		return err
	}
	for _, commit := range buried {
		if !unmarked[commit.id] || len(commit.parents) != 1 {
			continue
		}
		kept, err := branchChange{comparison: commit.change()}.isIn(ctx, b.trees, b.target)
		if err == nil && !kept {
			b.commit, err = b.trees.apply(ctx, b.commit, comparison{commit.id, commit.parents[0]}, keepOurs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// removeLanding takes out the part of a landing that the frontier has and the target lacks.
func (b *startBuilder) removeLanding(ctx context.Context, mark landed, held landings) error {
	at := slices.IndexFunc(held, func(l landed) bool { return l.mark == mark.mark })
	if at >= 0 && !held[at].partial {
		return nil
	}
	cameBack, err := mark.change().isIn(ctx, b.trees, b.frontier...)
	if err == nil && !cameBack {
		mark, cameBack, err = mark.partHeldBy(ctx, b.trees, b.frontier...)
	}
	if err != nil || !cameBack {
		return err
	}
	undo := comparison{mark.work, mark.from}
	if at >= 0 {
		if onTarget, err := contains(ctx, b.git, mark.commit, held[at].commit); err != nil || onTarget {
			return err
		}
		undo = comparison{mark.commit, held[at].commit}
	}
	b.commit, err = b.trees.apply(ctx, b.commit, undo, keepOurs)
	return err
}

// addLanded adds landings that the session has not yet taken in from the target.
func (b *startBuilder) addLanded(ctx context.Context, ahead landings) error {
	for _, mark := range ahead {
		if b.commit == mark.from {
			b.commit = mark.work
			continue
		}
		newer, err := missingFrom(ctx, b.git, b.frontier, []string{mark.work})
		if err != nil {
			return err
		}
		// A conflict with commits taken in since is one that the session has resolved already.
		side := keepTheirs
		if len(newer) > 0 {
			side = keepOurs
		}
		b.commit, err = b.trees.apply(ctx, b.commit, comparison{mark.from, mark.work}, side)
		if err != nil {
			return err
		}
	}
	return nil
}

// notTakenIn returns the landings after the last one that the tips have. A branch
// that got a landing also got all the work before it, so the earlier ones need no check.
func (b *startBuilder) notTakenIn(ctx context.Context, included landings, tips ...string) (landings, error) {
	if len(included) == 0 {
		return nil, nil
	}
	missing, err := missingFrom(ctx, b.git, included.commits(), tips)
	if err != nil {
		return nil, err
	}
	for i, mark := range slices.Backward(included) {
		takenIn := !missing[mark.commit]
		if !takenIn && mark.rewritten {
			takenIn, err = mark.change().isRewrittenIn(ctx, b.trees, tips...)
			if err != nil {
				return nil, err
			}
		}
		if takenIn {
			return included[i+1:], nil
		}
	}
	return included, nil
}
