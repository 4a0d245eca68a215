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

// Mark is a landing mark: the record of one landing.
//
// A landing leaves the session's branch and files alone, because the agent may still be working. So after a
// squash, git's history does not show that the target has the session's work. The landing mark records that. It is
// stored as a commit under MarkRefs. The commit's subject has the exported fields, and its parents keep the
// commits that they name reachable.
type Mark struct {
	ID   string // the landing's id
	Into string // the branch that it landed on
	Fork string // the merge base of Work and that branch

	// The change from From to Work in the session became the change from Onto to Commit on the branch.
	From, Work   string
	Onto, Commit string

	markCommit string // the commit that stores the landing mark
	tree       string // the tree of Work
	time       int64  // when the landing mark was written, in Unix seconds

	// landingsOn sets these for the tip that it is asked about.
	onItsBranch bool // the tip belongs to the branch Into
	rewritten   bool // the tip has the change, but no longer the commit
	partial     bool // the tip has only the landing's first commits, and the fields above describe those
}

func (m Mark) change() branchChange {
	return branchChange{Range: gitcmd.Range{From: m.Onto, To: m.Commit}, side: m.Work, mayBeEdited: m.onItsBranch}
}

// Marks is a list of a session's landing marks, oldest first.
type Marks []Mark

// MarkRefs returns the prefix of the refs of a session's landing marks.
func MarkRefs(w git.Worktree) string { return w.RefPrefix("landed") + "/" }

// markFormat is the format of for-each-ref that parseMark reads.
const markFormat = "%(objectname) %(tree) %(committerdate:unix)%09%(parent)%09%(subject)"

func parseMark(line string) (m Mark, ok bool) {
	parts := strings.Split(line, "\t")
	if len(parts) != 3 {
		return m, false
	}
	self := strings.Fields(parts[0])
	parents := strings.Fields(parts[1])
	fields := strings.Split(parts[2], " ")
	if len(self) != 3 || len(parents) == 0 || len(fields) < 3 {
		return m, false
	}
	m = Mark{markCommit: self[0], tree: self[1], ID: fields[0], Into: fields[1], Fork: fields[2]}
	m.time, _ = strconv.ParseInt(self[2], 10, 64)
	if len(fields) == 7 {
		m.From = fields[3]
		m.Work = fields[4]
		m.Onto = fields[5]
		m.Commit = fields[6]
		return m, true
	}
	// A landing mark that the first release wrote has only three fields, and its parents are the work and the commit.
	m.From = m.Fork
	m.Work = parents[0]
	m.Commit = parents[len(parents)-1]
	m.Onto = m.Commit + "^"
	return m, true
}

// ReadMarks reads every landing mark, whether or not its branch still has the commit.
func ReadMarks(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (Marks, error) {
	tips, err := TipsOf(ctx, w, runner, "")
	return tips.marks, err
}

// NewMark commits a landing mark, and returns the instruction for `git update-ref --stdin` that adds its ref.
func NewMark(ctx context.Context, w git.Worktree, runner gitcmd.Runner, m Mark) (string, error) {
	marks, err := ReadMarks(ctx, w, runner)
	if err != nil {
		return "", err
	}
	subject := strings.Join([]string{m.ID, m.Into, m.Fork, m.From, m.Work, m.Onto, m.Commit}, " ")
	mark, err := gitcmd.CommitTree(ctx, runner, m.Work, subject, m.Work, m.From, m.Commit)
	return markUpdate(w, len(marks)+1, mark), err
}

func markUpdate(w git.Worktree, number int, mark string) string {
	return fmt.Sprintf("update %s%d %s", MarkRefs(w), number, mark)
}

// MarksOnBranches returns the landing marks whose commit is still on its branch, locally or on a remote.
func MarksOnBranches(ctx context.Context, w git.Worktree, runner gitcmd.Runner) (found Marks, err error) {
	marks, err := ReadMarks(ctx, w, runner)
	if err != nil {
		return nil, err
	}
	for _, mark := range marks {
		branches, err := runner.Lines(ctx, "for-each-ref", "--count=1", "--contains="+mark.Commit, "refs/heads/"+mark.Into, "refs/remotes/*/"+mark.Into)
		if err != nil {
			return nil, err
		}
		if len(branches) > 0 {
			found = append(found, mark)
		}
	}
	return found, nil
}

func (marks Marks) each(field func(Mark) string) []string {
	values := make([]string, len(marks))
	for i, m := range marks {
		values[i] = field(m)
	}
	return values
}

func (marks Marks) ids() []string { return marks.each(func(m Mark) string { return m.ID }) }

func (marks Marks) branches() []string { return marks.each(func(m Mark) string { return m.Into }) }

func (marks Marks) works() []string { return marks.each(func(m Mark) string { return m.Work }) }

func (marks Marks) commits() []string { return marks.each(func(m Mark) string { return m.Commit }) }

// Without returns a copy of the list without the landing marks that have the given ids.
func (marks Marks) Without(ids []string) Marks {
	return slices.DeleteFunc(slices.Clone(marks), func(m Mark) bool { return slices.Contains(ids, m.ID) })
}

// landingsOn returns the landings whose change a tip has: as the commit that landed, as a rewritten commit, or just
// in its files. Work that the user has dropped from the branch counts as unlanded again.
func (h *History) landingsOn(ctx context.Context, tip string) (found Marks, _ error) {
	marks := h.Marks
	trees := h.Trees
	if len(marks) == 0 {
		return nil, nil
	}
	missing, err := gitcmd.MissingFrom(ctx, trees.Git, marks.commits(), []string{tip})
	if err != nil {
		return nil, err
	}
	for _, m := range marks {
		m.rewritten = missing[m.Commit]
		m.onItsBranch = slices.Contains(h.branches[m.Into].Commits, tip)
		has := !m.rewritten
		if !has {
			has, err = m.change().isInFilesOf(ctx, trees, tip)
		}
		if !has && err == nil {
			has, err = m.change().isRewrittenIn(ctx, trees, tip)
		}
		if !has && err == nil {
			m, has, err = m.partHeldBy(ctx, trees, tip)
		}
		if err != nil {
			return nil, err
		}
		if has {
			found = append(found, m)
		}
	}
	return found, nil
}

// partHeldBy returns the longest first part of a landing that the tips have. After a landing by rebase, the user may
// have dropped only its last commits.
func (m Mark) partHeldBy(ctx context.Context, trees *TreeEditor, tips ...string) (part Mark, found bool, _ error) {
	commits, err := gitcmd.ListCommits(ctx, trees.Git, gitcmd.RevisionRange([]string{m.Commit + "^"}, []string{m.Onto}), "--first-parent")
	if err != nil {
		return m, false, err
	}
	for _, commit := range commits {
		part = m
		part.From = m.Onto
		part.Work = commit.ID
		part.Commit = commit.ID
		part.partial = true
		if found, err := part.change().isIn(ctx, trees, tips...); err != nil || found {
			return part, found, err
		}
	}
	return m, false, nil
}

// mergedWorks returns the taken commits that are in the target's history, but are not reachable from the heads. Each
// is a commit that a landing made from uncommitted changes. It skips one whose base the session no longer has, because
// that would bring back commits which the session has dropped.
func (marks Marks) mergedWorks(ctx context.Context, runner gitcmd.Runner, target string, heads []string) (works []string, _ error) {
	if len(marks) == 0 {
		return nil, nil
	}
	notOnTarget, err := gitcmd.MissingFrom(ctx, runner, marks.works(), []string{target})
	if err != nil {
		return nil, err
	}
	merged := slices.DeleteFunc(slices.Clone(marks), func(m Mark) bool { return notOnTarget[m.Work] || m.partial })
	if len(merged) == 0 {
		return nil, nil
	}
	notInSession, err := gitcmd.MissingFrom(ctx, runner, merged.works(), heads)
	for _, m := range merged {
		if notInSession[m.Work] && !notInSession[m.Fork] {
			works = append(works, m.Work)
		}
	}
	return works, err
}

// DeleteLandingRefs deletes the session's landing marks, and the refs of its taken and pushed commits.
func DeleteLandingRefs(ctx context.Context, w git.Worktree, runner gitcmd.Runner) error {
	deletions, err := runner.Lines(ctx, "for-each-ref", "--format=delete %(refname)", MarkRefs(w), w.RefPrefix("taken"), w.RefPrefix("pushed"))
	if err != nil || len(deletions) == 0 {
		return err
	}
	return runner.WithStdin(deletions, "\n").Run(ctx, "update-ref", "--stdin")
}
