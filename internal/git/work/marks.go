package work

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
)

// Mark is the record of one landing.
//
// A landing leaves the session's branch and files alone, since an agent may be at work
// in them. So after a squash, git's history does not say that the branch has that work.
// A mark says so: a commit under landedRefs, whose subject has these fields, and whose
// parents keep the commits that they name.
type Mark struct {
	ID, Into string
	Fork     string // the merge base of work and the branch
	// The change from "from" to "work" in the session became the change from "onto" to "commit" on the branch.
	From, Work   string
	Onto, Commit string

	markCommit, tree string // the mark's own commit, and the files of work
	time             int64

	// landingsOn sets these.
	onItsBranch bool // the tip is that of the branch that it landed on
	rewritten   bool // the branch has the change, but no longer the commit
	partial     bool // the branch has only its first commits, and the fields above describe those
}

func (l Mark) change() branchChange {
	return branchChange{Range: gitcmd.Range{From: l.Onto, To: l.Commit}, side: l.Work, mayBeEdited: l.onItsBranch}
}

// Marks are a session's, oldest first.
type Marks []Mark

func MarkRefs(w git.Worktree) string { return w.RefPrefix("landed") + "/" }

// markFormat is the format of for-each-ref that parseMark reads.
const markFormat = "%(objectname) %(tree) %(committerdate:unix)%09%(parent)%09%(subject)"

func parseMark(line string) (l Mark, ok bool) {
	parts := strings.Split(line, "\t")
	if len(parts) != 3 {
		return l, false
	}
	self, parents, fields := strings.Fields(parts[0]), strings.Fields(parts[1]), strings.Split(parts[2], " ")
	if len(self) != 3 || len(parents) == 0 || len(fields) < 3 {
		return l, false
	}
	l = Mark{markCommit: self[0], tree: self[1], ID: fields[0], Into: fields[1], Fork: fields[2]}
	l.time, _ = strconv.ParseInt(self[2], 10, 64)
	if len(fields) == 7 {
		l.From, l.Work, l.Onto, l.Commit = fields[3], fields[4], fields[5], fields[6]
		return l, true
	}
	// A mark of the first release has three fields, and its parents are the work and the commit.
	l.From, l.Work, l.Commit = l.Fork, parents[0], parents[len(parents)-1]
	l.Onto = l.Commit + "^"
	return l, true
}

// ReadMarks reads every mark, whether or not its branch still has the commit.
func ReadMarks(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (Marks, error) {
	tips, err := TipsOf(ctx, w, runner, "")
	return tips.marks, err
}

// NewMark returns the update-ref instruction that records a landing.
func NewMark(ctx context.Context, w git.Worktree, runner gitcmd.Runner, l Mark) (string, error) {
	marks, err := ReadMarks(ctx, w, runner)
	if err != nil {
		return "", err
	}
	subject := strings.Join([]string{l.ID, l.Into, l.Fork, l.From, l.Work, l.Onto, l.Commit}, " ")
	mark, err := gitcmd.CommitTree(ctx, runner, l.Work, subject, l.Work, l.From, l.Commit)
	return markUpdate(w, len(marks)+1, mark), err
}

func markUpdate(w git.Worktree, number int, mark string) string {
	return fmt.Sprintf("update %s%d %s", MarkRefs(w), number, mark)
}

// MarksOnBranches returns those whose commit is still on its branch, here or on a remote.
func MarksOnBranches(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (standing Marks, err error) {
	marks, err := ReadMarks(ctx, w, runner)
	if err != nil {
		return nil, err
	}
	for _, mark := range marks {
		holders, err := runner.Lines(ctx, "for-each-ref", "--count=1", "--contains="+mark.Commit, "refs/heads/"+mark.Into, "refs/remotes/*/"+mark.Into)
		if err != nil {
			return nil, err
		}
		if len(holders) > 0 {
			standing = append(standing, mark)
		}
	}
	return standing, nil
}

func (past Marks) each(field func(Mark) string) []string {
	values := make([]string, len(past))
	for i, l := range past {
		values[i] = field(l)
	}
	return values
}

func (past Marks) ids() []string { return past.each(func(l Mark) string { return l.ID }) }

func (past Marks) branches() []string { return past.each(func(l Mark) string { return l.Into }) }

func (past Marks) works() []string { return past.each(func(l Mark) string { return l.Work }) }

func (past Marks) commits() []string { return past.each(func(l Mark) string { return l.Commit }) }

func (past Marks) Without(ids []string) Marks {
	return slices.DeleteFunc(slices.Clone(past), func(l Mark) bool { return slices.Contains(ids, l.ID) })
}

// landingsOn returns the landings whose change a tip has: as the commit that landed, as a
// rewritten commit, or simply in its files. Work that the user has dropped is unlanded again.
func (h *History) landingsOn(ctx context.Context, tip string) (held Marks, _ error) {
	past, trees := h.Marks, h.Trees
	if len(past) == 0 {
		return nil, nil
	}
	missing, err := gitcmd.MissingFrom(ctx, trees.Git, past.commits(), []string{tip})
	if err != nil {
		return nil, err
	}
	for _, l := range past {
		l.rewritten, l.onItsBranch = missing[l.Commit], slices.Contains(h.branches[l.Into].Commits, tip)
		has := !l.rewritten
		if !has {
			has, err = l.change().isInFilesOf(ctx, trees, tip)
		}
		if !has && err == nil {
			has, err = l.change().isRewrittenIn(ctx, trees, tip)
		}
		if !has && err == nil {
			l, has, err = l.partHeldBy(ctx, trees, tip)
		}
		if err != nil {
			return nil, err
		}
		if has {
			held = append(held, l)
		}
	}
	return held, nil
}

// partHeldBy is for a landing by rebase, of which the user may have dropped only the last commits.
func (l Mark) partHeldBy(ctx context.Context, trees *TreeEditor, tips ...string) (part Mark, found bool, _ error) {
	commits, err := gitcmd.ListCommits(ctx, trees.Git, gitcmd.RevisionRange([]string{l.Commit + "^"}, []string{l.Onto}), "--first-parent")
	if err != nil {
		return l, false, err
	}
	for _, commit := range commits {
		part = l
		part.From, part.Work, part.Commit, part.partial = l.Onto, commit.ID, commit.ID, true
		if found, err := part.change().isIn(ctx, trees, tips...); err != nil || found {
			return part, found, err
		}
	}
	return l, false, nil
}

// mergedWorks returns the works that became part of the target's history, but that are not in
// that of the heads: each is a commit of what the session had not committed. If the session
// has since gone back to an older base, its work would bring in commits that it no longer has.
func (past Marks) mergedWorks(ctx context.Context, runner gitcmd.Runner, target string, heads []string) (works []string, _ error) {
	if len(past) == 0 {
		return nil, nil
	}
	notOnTarget, err := gitcmd.MissingFrom(ctx, runner, past.works(), []string{target})
	if err != nil {
		return nil, err
	}
	merged := slices.DeleteFunc(slices.Clone(past), func(l Mark) bool { return notOnTarget[l.Work] || l.partial })
	if len(merged) == 0 {
		return nil, nil
	}
	notInSession, err := gitcmd.MissingFrom(ctx, runner, merged.works(), heads)
	for _, l := range merged {
		if notInSession[l.Work] && !notInSession[l.Fork] {
			works = append(works, l.Work)
		}
	}
	return works, err
}

// DeleteLandingRefs deletes the refs that served the session's landings.
func DeleteLandingRefs(ctx context.Context, w git.Worktree, runner gitcmd.Runner) error {
	deletions, err := runner.Lines(ctx, "for-each-ref", "--format=delete %(refname)", MarkRefs(w), w.RefPrefix("taken"), w.RefPrefix("pushed"))
	if err != nil || len(deletions) == 0 {
		return err
	}
	return runner.WithStdin(deletions, "\n").Run(ctx, "update-ref", "--stdin")
}
