package work

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
)

const landingsTrailer = "Landings: "

// CheckpointMessage returns the message for a checkpoint's commit. It names the landings that the files build on, so
// that a rewind or a fork can continue the work as it was then.
func CheckpointMessage(w git.Worktree) string {
	message := "Checkpoint of session " + w.ID
	// An error is ignored, because saving the files matters more. Without the names, less work counts as landed.
	l, _ := ReadLedger(w)
	included := slices.DeleteFunc(l.Landings, func(id string) bool { return slices.Contains(l.Undone, id) })
	if len(included) == 0 {
		return message
	}
	return message + "\n\n" + landingsTrailer + strings.Join(included, " ")
}

// StartAt returns where the work started at the time of a checkpoint. It returns the empty tree if the session's
// first commit is unknown.
func StartAt(ctx context.Context, w git.Worktree, runner gitcmd.Runner, checkpoint string) (string, error) {
	first, err := FirstCommit(ctx, w, runner)
	switch {
	case err != nil:
		return "", err
	case first == "":
		return gitcmd.TreeOf(ctx, runner, "")
	case !w.Owned:
		return first, nil
	}
	head, err := runner.Resolve(ctx, checkpoint+"^")
	if err != nil {
		return "", err
	}
	h, err := ReadHistory(ctx, w, runner)
	if err != nil {
		return "", err
	}
	defer h.Close()
	h.Ledger.Undone, err = h.UndoneAt(ctx, checkpoint)
	if err != nil {
		return "", err
	}
	tree, err := gitcmd.TreeOf(ctx, runner, checkpoint)
	if err != nil {
		return "", err
	}
	// Whatever has landed since then is on the base now, so the work is measured against the first commit.
	earlier := slices.DeleteFunc(h.Marks.Without(h.Ledger.Undone), func(l Mark) bool { return l.tree == tree })
	then, err := h.AgainstWithMarks(ctx, earlier, first, head)
	return then.Start, err
}

// UndoneAt returns the ids of the landings that a checkpoint's files do not build on.
func (h *History) UndoneAt(ctx context.Context, checkpoint string) (undone []string, _ error) {
	lines, err := h.Git.Lines(ctx, "rev-list", "--no-walk", "--no-commit-header", "--format=%T%n%ct%n%B", checkpoint, "--")
	if err != nil {
		return nil, err
	}
	tree := lines[0]
	savedAt, _ := strconv.ParseInt(lines[1], 10, 64)
	var included []string
	for _, line := range lines[2:] {
		if ids, ok := strings.CutPrefix(line, landingsTrailer); ok {
			included = strings.Fields(ids)
		}
	}
	for _, mark := range h.Marks {
		switch {
		case mark.tree == tree:
			// Unchanged files get no new checkpoint, so this checkpoint may be older than the landing of its files.
			included = append(included, mark.ID)
		// A landing by the first release is not in the ledger, so its time decides.
		case !slices.Contains(h.Ledger.Landings, mark.ID) && mark.time <= savedAt:
			included = append(included, mark.ID)
		}
	}
	return h.Marks.Without(included).ids(), nil
}

// UndoLandingsAfter records in the ledger that the landings since a checkpoint no longer count.
func (h *History) UndoLandingsAfter(ctx context.Context, checkpoint string) error {
	undone, err := h.UndoneAt(ctx, checkpoint)
	if err != nil || slices.Equal(undone, h.Ledger.Undone) {
		return err
	}
	h.Ledger.Undone = undone
	return WriteLedger(h.worktree, h.Ledger)
}

// RewindMovesHead reports whether a rewind must also move the branch back from head to earlierHead.
// That is so if the two differ in anything but the session's own unlanded commits.
// undone has the landings that the rewind goes back past.
func (h *History) RewindMovesHead(ctx context.Context, head, earlierHead string, undone []string) (bool, error) {
	if head == earlierHead || h.DefaultTarget == "" {
		return false, nil
	}
	now, err := h.classify(ctx, h.DefaultTarget, []string{head})
	if err != nil {
		return false, err
	}
	then, err := h.classify(ctx, h.DefaultTarget, []string{earlierHead})
	if err != nil {
		return false, err
	}
	sameInherited := slices.Equal(now.frontier, then.frontier) && slices.Equal(now.copies, then.copies)
	sameLandings := slices.Equal(h.Marks.Without(h.Ledger.Undone).ids(), h.Marks.Without(undone).ids())
	if !sameInherited || !sameLandings {
		return true, nil
	}
	return h.hasOthersCommits(ctx, head+"..."+earlierHead)
}

// hasOthersCommits reports whether a range has a merge, or a commit that was not made in the session.
func (h *History) hasOthersCommits(ctx context.Context, revisions string) (bool, error) {
	commits, err := gitcmd.ListCommits(ctx, h.Git, []string{revisions})
	return slices.ContainsFunc(commits, func(commit gitcmd.Commit) bool {
		_, madeHere := h.made[commit.ID]
		// It is not known where the commits from a sandbox were made, so for those only a merge counts.
		return len(commit.Parents) > 1 || !madeHere && len(h.imported) == 0
	}), err
}
