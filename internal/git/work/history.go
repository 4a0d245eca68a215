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

// History is the evidence of where a session's commits came from. Close it after use.
type History struct {
	worktree git.Worktree
	Git      gitcmd.Runner
	Trees    *TreeEditor
	Ledger   ledger
	Marks    Marks

	first         string // the commit that the session started from; empty if git has dropped it
	base          Tips   // where its base is now
	DefaultTarget string // where it would land by default; empty only if first is too

	// branches has the base and every other branch that the session was to land on, and currentTips their tips.
	branches    map[string]Tips
	currentTips []string
	// pastTips has every commit that those branches have pointed to since the session began.
	pastTips []string
	// made has the commits that git made in the worktree. The value is false for
	// those made by a rebase or an amend, which may be copies of inherited commits.
	made map[string]bool
	// imported has the commits that the branch was moved to from a sandbox, with the time of that.
	imported []gitcmd.ReflogEntry
	baseLog  []gitcmd.ReflogEntry

	byIdentity map[string][]gitcmd.Commit // see ownChanges
}

// ReadHistory reads the history for the base, and for any other branches that are named.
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

func historyFrom(ctx context.Context, w git.Worktree, runner gitcmd.Runner, base Tips, l ledger, branches ...string) (_ *History, err error) {
	h := &History{worktree: w, Git: runner, Trees: &TreeEditor{Git: runner}, Ledger: l, Marks: base.marks, base: base, DefaultTarget: base.onto}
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
		h.currentTips, refs = append(h.currentTips, h.branches[name].Commits...), append(refs, h.branches[name].Refs...)
	}
	// Without a base, the work is measured against the branch that it last landed on.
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

	h.made = map[string]bool{}
	maps.Copy(h.made, h.Ledger.Made)
	for _, commit := range h.Ledger.Taken {
		h.made[commit] = true // Another session may have landed the very same commit.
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
				h.made[entry.Commit] = h.made[entry.Commit] || entry.MadeChange()
			}
		}
	}
	for _, ref := range baseRefs {
		for _, entry := range logs[ref] {
			h.baseLog, h.pastTips = append(h.baseLog, entry), append(h.pastTips, entry.Commit)
			if entry.Time < began {
				break // That is where the branch was when the session began.
			}
		}
	}
	h.pastTips = slices.Compact(slices.Sorted(slices.Values(strutil.NonEmpty(h.pastTips))))
	return nil
}
