package work

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// The trailers of a checkpoint's commit. Each is followed by a list of ids.
const (
	landingsTrailer = "Landings: "
	rewoundTrailer  = "Rewound: "
)

// CheckpointMessage returns the message for a checkpoint's commit. It names the landings that the files build on and
// the commits that a rewind took out of the files, so that a rewind or a fork can continue the work as it was then.
func CheckpointMessage(w git.Worktree) string {
	message := "Checkpoint of session " + w.ID
	// An error is ignored, because saving the files matters more. Without the names, less work counts as landed.
	l, _ := ReadLedger(w)
	included := slices.DeleteFunc(l.Landings, func(id string) bool { return slices.Contains(l.Undone, id) })
	var trailers []string
	if len(included) > 0 {
		trailers = append(trailers, landingsTrailer+strings.Join(included, " "))
	}
	if len(l.Rewound) > 0 {
		trailers = append(trailers, rewoundTrailer+strings.Join(l.Rewound, " "))
	}
	if len(trailers) == 0 {
		return message
	}
	return message + "\n\n" + strings.Join(trailers, "\n")
}

// trailerIDs returns the ids that follow a trailer in the lines of a message.
func trailerIDs(lines []string, trailer string) []string {
	for _, line := range lines {
		if ids, ok := strings.CutPrefix(line, trailer); ok {
			return strings.Fields(ids)
		}
	}
	return nil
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
	included := trailerIDs(lines[2:], landingsTrailer)
	for _, mark := range h.Marks {
		_, isAfterFork := h.forkPointBefore(mark)
		switch {
		case isAfterFork:
			// A fork can get the same files by merging the base, but that does not make the landing its own.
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

// RewoundAt returns the commits in the history of head that a checkpoint's files do not build on: those that were
// made after it, and those that an earlier rewind had taken out of the files.
func (h *History) RewoundAt(ctx context.Context, checkpoint, head string) ([]string, error) {
	message, err := h.Git.Lines(ctx, "rev-list", "--no-walk", "--no-commit-header", "--format=%B", checkpoint, "--")
	if err != nil {
		return nil, err
	}
	earlier := slices.DeleteFunc(trailerIDs(message, rewoundTrailer), func(id string) bool { return h.resetTo[id] })
	later, err := h.Git.Lines(ctx, "rev-list", head, "--not", checkpoint, "--")
	return strutil.SortedUnique(append(later, earlier...)), err
}

// beforeRewound replaces each rewound commit of a frontier with its newest ancestor that the files do build on.
//
// For example, the session commits A, is forked, and rewinds to before A. A stays on its branch. The fork then lands
// A by merge, so A is the newest commit that the session shares with the target. If the work started from A, it would
// revert A.
func (h *History) beforeRewound(ctx context.Context, frontier []string, included Marks) ([]string, error) {
	frontier = slices.Clone(frontier)
	for i := range frontier {
		for h.isStillRewound(frontier[i], included) {
			parent, err := h.Git.Resolve(ctx, frontier[i]+"^")
			if err != nil {
				return nil, err
			}
			if parent == "" {
				break
			}
			frontier[i] = parent
		}
	}
	return frontier, nil
}

// isStillRewound reports whether a rewind took a commit out of the files, and the files still lack it. The files have
// the commit again once the session has landed it, reset to it or rebased onto it. A reset or a rebase in a sandbox
// can't be seen, so in a sandboxed session no commit counts as rewound.
func (h *History) isStillRewound(commit string, included Marks) bool {
	if !slices.Contains(h.Ledger.Rewound, commit) || len(h.imported) > 0 {
		return false
	}
	return !h.resetTo[commit] && !slices.Contains(included.works(), commit)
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
// It must if the two differ in more than the session's own unlanded commits.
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
		madeHere := h.local.has(commit.ID)
		// It is not known where the commits from a sandbox were made, so for those only a merge counts.
		return len(commit.Parents) > 1 || !madeHere && len(h.imported) == 0
	}), err
}
