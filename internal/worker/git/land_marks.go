package git

import (
	"context"
	"fmt"
	"strings"
)

// A landing leaves the session's branch and files alone, since an agent may be
// at work in them. So after a squash, git's history does not say that the base
// has that work. A mark says so: a commit under landedRefs, whose parents are the
// work and what it became, and whose subject is the id, the branch and the fork.
type landed struct {
	id, into     string
	work, commit string
	fork         string // the newest commit of the base that the work had
	tip          string // of a branch that has the commit
}

// landings are a session's, oldest first.
type landings []landed

func (w Worktree) ownRefs(kind string) string { return "refs/andon/" + kind + "/" + w.ID }
func (w Worktree) landedRefs() string         { return w.ownRefs("landed") + "/" }

// marks reads every mark, whether or not its branch still has the commit.
func (w Worktree) marks(ctx context.Context, git runner) (marks landings, err error) {
	lines, err := git.lines(ctx, "for-each-ref", "--sort=version:refname", "--format=%(subject) %(parent)", w.landedRefs())
	for _, line := range lines {
		if fields := strings.Split(line, " "); len(fields) > 3 { // A fast-forward has one parent.
			marks = append(marks, landed{id: fields[0], into: fields[1], fork: fields[2], work: fields[3], commit: fields[len(fields)-1]})
		}
	}
	return marks, err
}

// landedAs describes the landing of a candidate, for its mark.
func (l Landing) landedAs(c Candidate) landed {
	return landed{id: l.Request.ID, into: l.Request.Into, fork: c.Fork, work: c.Work, commit: c.Commit}
}

// mark gives the update-ref instruction that records a landing.
func (w Worktree) mark(ctx context.Context, git runner, l landed) (string, error) {
	marks, err := w.marks(ctx, git)
	if err != nil {
		return "", err
	}
	mark, err := commitTree(ctx, git, l.work, l.id+" "+l.into+" "+l.fork, l.work, l.commit)
	return fmt.Sprintf("update %s%d %s", w.landedRefs(), len(marks)+1, mark), err
}

// landings gives those that stand. Work whose commit the user has dropped counts as unlanded again.
func (w Worktree) landings(ctx context.Context, git runner) (standing landings, err error) {
	marks, err := w.marks(ctx, git)
	if err != nil {
		return nil, err
	}
	for _, mark := range marks {
		tips, err := git.lines(ctx, "for-each-ref", "--count=1", "--format=%(objectname)", "--contains="+mark.commit, "refs/heads/"+mark.into, "refs/remotes/*/"+mark.into)
		if err != nil {
			return nil, err
		}
		if len(tips) > 0 {
			mark.tip = tips[0]
			standing = append(standing, mark)
		}
	}
	return standing, nil
}

// tips gives where the branches that were landed into are now.
func (past landings) tips() (tips []string) {
	for _, l := range past {
		tips = append(tips, l.tip)
	}
	return tips
}

// works gives the work as it was taken.
func (past landings) works() (works []string) {
	for _, l := range past {
		works = append(works, l.work)
	}
	return works
}

// within keeps the landings that tip has.
func (past landings) within(ctx context.Context, git runner, tip string) (kept landings, err error) {
	for _, l := range past {
		if has, err := contains(ctx, git, l.commit, tip); err != nil {
			return nil, err
		} else if has {
			kept = append(kept, l)
		}
	}
	return kept, nil
}

// start gives the commit against which only new work differs: fork, the newest
// commit of the base that the session has, with what has landed since.
func (past landings) start(ctx context.Context, git runner, fork string) (string, error) {
	if len(past) == 0 || fork == "" {
		return fork, nil
	}
	earlier, last := past[:len(past)-1], past[len(past)-1]
	if caughtUp, err := contains(ctx, git, last.commit, fork); err != nil || caughtUp {
		return fork, err
	}
	if kept, err := contains(ctx, git, last.fork, fork); err != nil {
		return "", err
	} else if !kept {
		// The session has gone back to an older base. Against its landing, it would seem to revert others' commits.
		return earlier.start(ctx, git, fork)
	}
	if stayed, err := contains(ctx, git, fork, last.work); err != nil || stayed {
		return last.work, err
	}
	// The session has taken in some of the base, but not yet its own landing.
	tree, _, err := earlier.merge(ctx, git, fork, last.work)
	if err != nil {
		return "", err
	}
	return commitTree(ctx, git, tree, "What has landed", fork, last.work)
}

// merge merges the session's work onto a commit, as if git knew of the landings.
func (past landings) merge(ctx context.Context, git runner, onto, work string) (tree string, conflicts []string, err error) {
	if past, err = past.within(ctx, git, onto); err != nil {
		return "", nil, err
	}
	if len(past) == 0 {
		return mergeCommits(ctx, git, onto, work)
	}
	fork, err := mergeBase(ctx, git, work, onto)
	if err != nil {
		return "", nil, err
	}
	start, err := past.start(ctx, git, fork)
	switch {
	case err != nil:
		return "", nil, err
	case start == fork:
		return mergeCommits(ctx, git, onto, work)
	}
	return mergeFrom(ctx, git, start, onto, work)
}

// cover reports whether all that is in a tree has landed, or came from the base.
// head is the commit that the tree was made on.
func (past landings) cover(ctx context.Context, git runner, tree, head string) (bool, error) {
	if len(past) == 0 || head == "" {
		return false, nil
	}
	fork, err := mergeBase(ctx, git, head, past.tips()...)
	if err != nil {
		return false, err
	}
	start, err := past.start(ctx, git, fork)
	if err != nil {
		return false, err
	}
	return sameFiles(ctx, git, start, tree)
}

// sameFiles compares two commits or trees.
func sameFiles(ctx context.Context, git runner, a, b string) (bool, error) {
	if a == "" || b == "" {
		return false, nil
	}
	trees, err := git.lines(ctx, "rev-parse", a+"^{tree}", b+"^{tree}")
	return err == nil && trees[0] == trees[1], err
}

// forgetLandings deletes the refs that served the session's landings.
func (w Worktree) forgetLandings(ctx context.Context, git runner) error {
	deletions, err := git.lines(ctx, "for-each-ref", "--format=delete %(refname)", w.landedRefs(), w.ownRefs("taken"), w.ownRefs("pushed"))
	if err != nil || len(deletions) == 0 {
		return err
	}
	return git.withStdin(deletions, "\n").run(ctx, "update-ref", "--stdin")
}

// restoreLanded puts back in a remade worktree the edits that landed without
// being committed. Without them, its next landing would revert them.
func (w Worktree) restoreLanded(ctx context.Context) error {
	release, err := w.HoldStill(ctx)
	if err != nil {
		return err
	}
	defer release()
	top, s, err := w.checkout()
	if err != nil {
		return err
	}
	git := inCheckout(top, s.gitDir)
	past, err := w.landings(ctx, git)
	if err != nil || len(past) == 0 {
		return err
	}
	work := past[len(past)-1].work
	commits, err := git.lines(ctx, "rev-parse", "HEAD", work+"^@")
	if err != nil || len(commits) != 2 || commits[0] != commits[1] {
		return err
	}
	return git.run(ctx, "restore", "--worktree", "--source="+work, "--", ".")
}
