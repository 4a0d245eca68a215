package git

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// history is the evidence of where a session's commits came from. Close it after use.
type history struct {
	worktree Worktree
	git      runner
	trees    *treeEditor
	ledger   ledger
	marks    landings

	first  string   // the commit that the session started from; empty if git has dropped it
	base   baseTips // where its base is now
	target string   // where it would land by default; empty only if first is too

	// branches has the base and every other branch that the session was to land on, and currentTips their tips.
	branches    map[string]baseTips
	currentTips []string
	// baseTips has every commit that those branches have pointed to since the session began.
	baseTips []string
	// made has the commits that git made in the worktree. The value is false for
	// those made by a rebase or an amend, which may be copies of inherited commits.
	made map[string]bool
	// imported has the commits that the branch was moved to from a sandbox, with the time of that.
	imported []reflogEntry
	baseLog  []reflogEntry

	byIdentity map[string][]logEntry // see ownChanges
}

// readHistory reads the history for the base, and for any other branches that are named.
func (w Worktree) readHistory(ctx context.Context, git runner, branches ...string) (*history, error) {
	tips, err := w.baseTips(ctx, git)
	if err != nil {
		return nil, err
	}
	l, err := w.readLedger()
	if err != nil {
		return nil, err
	}
	return w.historyFrom(ctx, git, tips, l, branches...)
}

func (w Worktree) historyFrom(ctx context.Context, git runner, base baseTips, l ledger, branches ...string) (_ *history, err error) {
	h := &history{worktree: w, git: git, trees: &treeEditor{git: git}, ledger: l, marks: base.marks, base: base, target: base.onto}
	h.first, err = w.firstCommit(ctx, git)
	if err != nil {
		return nil, err
	}
	h.currentTips = slices.Clone(base.all)
	refs := slices.Clone(base.refs)
	h.branches = map[string]baseTips{w.Base: base}
	for _, name := range slices.Concat(branches, l.Targets, h.marks.branches()) {
		if _, known := h.branches[name]; known {
			continue
		}
		h.branches[name], err = w.tipsOf(ctx, git, name)
		if err != nil {
			return nil, err
		}
		h.currentTips, refs = append(h.currentTips, h.branches[name].all...), append(refs, h.branches[name].refs...)
	}
	// Without a base, the work is measured against the branch that it last landed on.
	for _, mark := range slices.Backward(h.marks) {
		h.target = cmp.Or(h.target, h.branches[mark.into].onto)
	}
	h.target = cmp.Or(h.target, h.first)
	h.baseTips = slices.Concat(h.currentTips, []string{h.first}, l.BaseTips, w.rememberedTips())
	return h, h.readReflogs(ctx, refs)
}

func (h *history) Close() { h.trees.Close() }

// reflogEntry says that a ref was moved to a commit.
type reflogEntry struct {
	commit, reason string
	time           int64
}

// The reasons that git logs when it makes a commit, and those among them for which the change itself is new.
var (
	madeCommit = lazyregexp.New(`^(commit|cherry-pick|revert|am)( \([a-z-]+\))?: |^[^:]*(\((pick|reword|edit|squash|fixup|continue)\): |: Merge made by )`)
	madeChange = lazyregexp.New(`^(commit|cherry-pick|revert|am)( \((initial|cherry-pick)\))?: `)
)

// importReason is what a Twin logs when it moves the branch.
const importReason = "in the sandbox"

func (h *history) readReflogs(ctx context.Context, baseRefs []string) error {
	w := h.worktree
	ownRefs := []string{w.branchRef()}
	if s, err := w.inspect(); err == nil && s.gitDir != "" {
		ownRefs = append(ownRefs, "worktrees/"+filepath.Base(s.gitDir)+"/HEAD")
	}
	logs, err := readReflogs(ctx, h.git, slices.Concat(ownRefs, baseRefs))
	if err != nil {
		return err
	}

	h.made = map[string]bool{}
	maps.Copy(h.made, h.ledger.Made)
	for _, commit := range h.ledger.Taken {
		h.made[commit] = true // Another session may have landed the very same commit.
	}
	var began int64
	for _, ref := range ownRefs {
		for _, entry := range logs[ref] {
			switch {
			case entry.reason == w.stamp():
				began = entry.time
			case entry.reason == importReason:
				h.imported = append(h.imported, entry)
			case entry.MadeCommit() && !strings.HasSuffix(entry.reason, ": fast-forward"):
				h.made[entry.commit] = h.made[entry.commit] || entry.MadeChange()
			}
		}
	}
	for _, ref := range baseRefs {
		for _, entry := range logs[ref] {
			h.baseLog, h.baseTips = append(h.baseLog, entry), append(h.baseTips, entry.commit)
			if entry.time < began {
				break // That is where the branch was when the session began.
			}
		}
	}
	h.baseTips = slices.Compact(slices.Sorted(slices.Values(present(h.baseTips))))
	return nil
}

// readReflogs returns each ref's entries, newest first.
func readReflogs(ctx context.Context, git runner, refs []string) (map[string][]reflogEntry, error) {
	lines, err := git.lines(ctx, slices.Concat(
		[]string{"log", "--walk-reflogs", "--ignore-missing", "--no-notes", "--date=unix", "--format=%H %gD %gs"}, refs, []string{"--"})...)
	logs := map[string][]reflogEntry{}
	for _, line := range lines { // COMMIT REF@{TIME} REASON
		commit, rest, _ := strings.Cut(line, " ")
		ref, rest, _ := strings.Cut(rest, "@{")
		when, reason, _ := strings.Cut(rest, "} ")
		time, _ := strconv.ParseInt(when, 10, 64)
		logs[ref] = append(logs[ref], reflogEntry{commit: commit, reason: reason, time: time})
	}
	return logs, err
}

// MadeCommit reports whether git logged the entry when it made the commit.
func (e reflogEntry) MadeCommit() bool { return madeCommit().MatchString(e.reason) }

// MadeChange reports whether the commit's change is new too, as it is not after a rebase or an amend.
func (e reflogEntry) MadeChange() bool { return madeChange().MatchString(e.reason) }
