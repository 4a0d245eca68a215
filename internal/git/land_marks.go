package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// landed is the record of one landing.
//
// A landing leaves the session's branch and files alone, since an agent may be at work
// in them. So after a squash, git's history does not say that the branch has that work.
// A mark says so: a commit under landedRefs, whose subject has these fields, and whose
// parents keep the commits that they name.
type landed struct {
	id, into string
	fork     string // the merge base of work and the branch
	// The change from "from" to "work" in the session became the change from "onto" to "commit" on the branch.
	from, work   string
	onto, commit string

	mark, tree string // the mark's own commit, and the files of work
	time       int64

	// landingsOn sets these.
	onItsBranch bool // the tip is that of the branch that it landed on
	rewritten   bool // the branch has the change, but no longer the commit
	partial     bool // the branch has only its first commits, and the fields above describe those
}

func (l landed) change() branchChange {
	return branchChange{comparison: comparison{l.onto, l.commit}, side: l.work, mayBeEdited: l.onItsBranch}
}

// landings are a session's, oldest first.
type landings []landed

func (w Worktree) ownRefs(kind string) string { return "refs/andon/" + kind + "/" + w.ID }
func (w Worktree) landedRefs() string         { return w.ownRefs("landed") + "/" }

// markFormat is the format of for-each-ref that parseMark reads.
const markFormat = "%(objectname) %(tree) %(committerdate:unix)%09%(parent)%09%(subject)"

func parseMark(line string) (l landed, ok bool) {
	parts := strings.Split(line, "\t")
	if len(parts) != 3 {
		return l, false
	}
	self, parents, fields := strings.Fields(parts[0]), strings.Fields(parts[1]), strings.Split(parts[2], " ")
	if len(self) != 3 || len(parents) == 0 || len(fields) < 3 {
		return l, false
	}
	l = landed{mark: self[0], tree: self[1], id: fields[0], into: fields[1], fork: fields[2]}
	l.time, _ = strconv.ParseInt(self[2], 10, 64)
	if len(fields) == 7 {
		l.from, l.work, l.onto, l.commit = fields[3], fields[4], fields[5], fields[6]
		return l, true
	}
	// A mark of the first release has three fields, and its parents are the work and the commit.
	l.from, l.work, l.commit = l.fork, parents[0], parents[len(parents)-1]
	l.onto = l.commit + "^"
	return l, true
}

// marks reads every mark, whether or not its branch still has the commit.
func (w Worktree) marks(ctx context.Context, git runner) (landings, error) {
	tips, err := w.tipsOf(ctx, git, "")
	return tips.marks, err
}

// landedAs describes the landing of a candidate, for its mark.
func (l Landing) landedAs(c Candidate) landed {
	return landed{
		id: l.Request.ID, into: l.Request.Into, fork: c.Fork,
		from: cmp.Or(c.From, c.Fork), work: c.Work, onto: cmp.Or(c.Onto, c.Commit+"^"), commit: c.Commit,
	}
}

// mark returns the update-ref instruction that records a landing.
func (w Worktree) mark(ctx context.Context, git runner, l landed) (string, error) {
	marks, err := w.marks(ctx, git)
	if err != nil {
		return "", err
	}
	subject := strings.Join([]string{l.id, l.into, l.fork, l.from, l.work, l.onto, l.commit}, " ")
	mark, err := commitTree(ctx, git, l.work, subject, l.work, l.from, l.commit)
	return w.markUpdate(len(marks)+1, mark), err
}

func (w Worktree) markUpdate(number int, mark string) string {
	return fmt.Sprintf("update %s%d %s", w.landedRefs(), number, mark)
}

// landings returns those whose commit is still on its branch, here or on a remote.
func (w Worktree) landings(ctx context.Context, git runner) (standing landings, err error) {
	marks, err := w.marks(ctx, git)
	if err != nil {
		return nil, err
	}
	for _, mark := range marks {
		holders, err := git.lines(ctx, "for-each-ref", "--count=1", "--contains="+mark.commit, "refs/heads/"+mark.into, "refs/remotes/*/"+mark.into)
		if err != nil {
			return nil, err
		}
		if len(holders) > 0 {
			standing = append(standing, mark)
		}
	}
	return standing, nil
}

func (past landings) each(field func(landed) string) []string {
	values := make([]string, len(past))
	for i, l := range past {
		values[i] = field(l)
	}
	return values
}

func (past landings) ids() []string      { return past.each(func(l landed) string { return l.id }) }
func (past landings) branches() []string { return past.each(func(l landed) string { return l.into }) }
func (past landings) works() []string    { return past.each(func(l landed) string { return l.work }) }
func (past landings) commits() []string  { return past.each(func(l landed) string { return l.commit }) }

func (past landings) without(ids []string) landings {
	return slices.DeleteFunc(slices.Clone(past), func(l landed) bool { return slices.Contains(ids, l.id) })
}

// landingsOn returns the landings whose change a tip has: as the commit that landed, as a
// rewritten commit, or simply in its files. Work that the user has dropped is unlanded again.
func (h *history) landingsOn(ctx context.Context, tip string) (held landings, _ error) {
	past, trees := h.marks, h.trees
	if len(past) == 0 {
		return nil, nil
	}
	missing, err := missingFrom(ctx, trees.git, past.commits(), []string{tip})
	if err != nil {
		return nil, err
	}
	for _, l := range past {
		l.rewritten, l.onItsBranch = missing[l.commit], slices.Contains(h.branches[l.into].all, tip)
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
func (l landed) partHeldBy(ctx context.Context, trees *treeEditor, tips ...string) (part landed, found bool, _ error) {
	commits, err := listCommits(ctx, trees.git, revisionRange([]string{l.commit + "^"}, []string{l.onto}), "--first-parent")
	if err != nil {
		return l, false, err
	}
	for _, commit := range commits {
		part = l
		part.from, part.work, part.commit, part.partial = l.onto, commit.id, commit.id, true
		if found, err := part.change().isIn(ctx, trees, tips...); err != nil || found {
			return part, found, err
		}
	}
	return l, false, nil
}

// mergedWorks returns the works that became part of the target's history, but that are not in
// that of the heads: each is a commit of what the session had not committed. If the session
// has since gone back to an older base, its work would bring in commits that it no longer has.
func (past landings) mergedWorks(ctx context.Context, git runner, target string, heads []string) (works []string, _ error) {
	if len(past) == 0 {
		return nil, nil
	}
	notOnTarget, err := missingFrom(ctx, git, past.works(), []string{target})
	if err != nil {
		return nil, err
	}
	merged := slices.DeleteFunc(slices.Clone(past), func(l landed) bool { return notOnTarget[l.work] || l.partial })
	if len(merged) == 0 {
		return nil, nil
	}
	notInSession, err := missingFrom(ctx, git, merged.works(), heads)
	for _, l := range merged {
		if notInSession[l.work] && !notInSession[l.fork] {
			works = append(works, l.work)
		}
	}
	return works, err
}

// forgetLandings deletes the refs that served the session's landings.
func (w Worktree) forgetLandings(ctx context.Context, git runner) error {
	deletions, err := git.lines(ctx, "for-each-ref", "--format=delete %(refname)", w.landedRefs(), w.ownRefs("taken"), w.ownRefs("pushed"))
	if err != nil || len(deletions) == 0 {
		return err
	}
	return git.withStdin(deletions, "\n").run(ctx, "update-ref", "--stdin")
}
