package work

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/layout"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// History is the evidence of where a session's commits came from: reflogs, landing marks and the ledger. Close it
// after use.
type History struct {
	Git    gitcmd.Runner
	Trees  *TreeEditor
	Ledger Ledger
	Marks  Marks

	// DefaultTarget is the commit that the work would land on by default. It is empty only if first is too.
	DefaultTarget string

	worktree git.Worktree
	first    string // the commit that the session started from; empty if git has deleted it

	branches    map[string]Tips      // the base, and every other branch that the session has tried to land on
	currentTips []string             // the commits that those branches point to now
	pastTips    []string             // every commit that they have pointed to since the session began
	baseLog     []gitcmd.ReflogEntry // their reflog entries since the session began

	local localCommits
	// resetTo has the commits that the session has reset to, or rebased onto.
	resetTo map[string]bool

	// imported has the reflog entries for the moves of the branch that came from a sandbox.
	imported []gitcmd.ReflogEntry

	byIdentity map[string][]gitcmd.Commit // the cached result of ownChanges
}

// localCommits has the commits that git created in the session's worktree, by id. The value says whether the change
// was written there too. It is false for a merge and for the result of a rebase or an amend, because those can repeat
// an inherited change.
type localCommits map[string]bool

// has reports whether git created the commit in the worktree.
func (c localCommits) has(id string) bool {
	_, found := c[id]
	return found
}

// isOriginal reports whether the commit's change was written in the worktree.
func (c localCommits) isOriginal(id string) bool { return c[id] }

// isRewrite reports whether git created the commit in the worktree from other commits.
func (c localCommits) isRewrite(id string) bool { return c.has(id) && !c[id] }

// ReadHistory reads the session's history in relation to its base, and to any other branches that are named.
func ReadHistory(ctx context.Context, w git.Worktree, runner gitcmd.Runner, branches ...string) (*History, error) {
	tips, err := readBaseTips(ctx, w, runner)
	if err != nil {
		return nil, err
	}
	l, err := ReadLedger(w)
	if err != nil {
		return nil, err
	}
	return historyFrom(ctx, w, runner, tips, l, branches...)
}

func historyFrom(ctx context.Context, w git.Worktree, runner gitcmd.Runner, base Tips, l Ledger, branches ...string) (_ *History, err error) {
	h := &History{
		Git:           runner,
		Trees:         &TreeEditor{Git: runner},
		Ledger:        l,
		Marks:         base.marks,
		DefaultTarget: base.onto,
		worktree:      w,
	}
	h.first, err = FirstCommit(ctx, w, runner)
	if err != nil {
		return nil, err
	}
	h.currentTips = slices.Clone(base.Commits)
	refs := slices.Clone(base.Refs)
	h.branches = map[string]Tips{w.Base: base}
	for _, name := range slices.Concat(branches, l.Targets, h.Marks.branches()) {
		if _, known := h.branches[name]; known {
			continue
		}
		h.branches[name], err = TipsOf(ctx, w, runner, name)
		if err != nil {
			return nil, err
		}
		h.currentTips = append(h.currentTips, h.branches[name].Commits...)
		refs = append(refs, h.branches[name].Refs...)
	}
	// Without a base, the work is measured against the branch that the session last landed on.
	for _, mark := range slices.Backward(h.Marks) {
		h.DefaultTarget = cmp.Or(h.DefaultTarget, h.branches[mark.Into].onto)
	}
	h.DefaultTarget = cmp.Or(h.DefaultTarget, h.first)
	h.pastTips = slices.Concat(h.currentTips, []string{h.first}, l.BaseTips, rememberedTips(w))
	return h, h.readReflogs(ctx, refs)
}

func (h *History) Close() { h.Trees.Close() }

func (h *History) readReflogs(ctx context.Context, baseRefs []string) error {
	w := h.worktree
	ownRefs := []string{w.BranchRef()}
	if s, err := w.Inspect(); err == nil && s.GitDir != "" {
		ownRefs = append(ownRefs, "worktrees/"+filepath.Base(s.GitDir)+"/HEAD")
	}
	logs, err := gitcmd.ReadReflogs(ctx, h.Git, slices.Concat(ownRefs, baseRefs))
	if err != nil {
		return err
	}

	h.resetTo = map[string]bool{}
	h.local = localCommits{}
	maps.Copy(h.local, h.Ledger.Made)
	for _, commit := range h.Ledger.Taken {
		h.local[commit] = true // Another session may have landed the very same commit.
	}
	var began int64
	for _, ref := range ownRefs {
		for _, entry := range logs[ref] {
			switch {
			case entry.Reason == w.Stamp():
				began = entry.Time
			case entry.Reason == layout.SandboxReflogReason:
				h.imported = append(h.imported, entry)
			case entry.MadeCommit() && !strings.HasSuffix(entry.Reason, ": fast-forward"):
				h.local[entry.Commit] = h.local[entry.Commit] || entry.MadeChange()
			case isResetOrRebase(entry.Reason):
				h.resetTo[entry.Commit] = true
			}
		}
	}
	for _, ref := range baseRefs {
		for _, entry := range logs[ref] {
			h.baseLog = append(h.baseLog, entry)
			h.pastTips = append(h.pastTips, entry.Commit)
			if entry.Time < began {
				break // This entry is where the branch was when the session began.
			}
		}
	}
	h.pastTips = strutil.SortedUnique(strutil.NonEmpty(h.pastTips))
	return nil
}

// isResetOrRebase reports whether a reflog entry is a reset to another commit, or the start of a rebase. `git stash`
// also resets, but to HEAD.
func isResetOrRebase(reason string) bool {
	if to, isReset := strings.CutPrefix(reason, "reset: moving to "); isReset {
		return to != "HEAD"
	}
	return strings.Contains(reason, " (start): checkout ")
}
