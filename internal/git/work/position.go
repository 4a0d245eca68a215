package work

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/fsutil"
)

// Position says where HEAD is in relation to the base. It is a cache, which Update recomputes only after
// a commit, a landing or a rewind.
type Position struct {
	Work          Work // Work.Start is empty if the session began before the first commit
	Ahead, Behind int

	// Listed is for the caller to set to the diff that it last computed from Work. A recomputation clears it.
	Listed gitcmd.Range

	key string // the inputs that the position was computed from
}

// IsListed reports whether listed is the diff of a tree at this position.
func (p *Position) IsListed(listed gitcmd.Range, tree string) bool {
	return listed == p.Listed && listed.To == tree && tree != ""
}

// Update recomputes the position, if HEAD, the base or the ledger has changed.
func (p *Position) Update(ctx context.Context, w git.Worktree, runner gitcmd.Runner, gitDir, head string) error {
	tips, err := readBaseTips(ctx, w, runner)
	if err != nil {
		return err
	}
	ledger, err := ReadLedger(w)
	if err != nil {
		return err
	}
	// During a merge, the files have more of the base than HEAD has.
	heads := append([]string{head}, strings.Fields(fsutil.ReadLine(filepath.Join(gitDir, "MERGE_HEAD")))...)
	next := Position{key: fmt.Sprint(heads, tips, ledger.Undone, ledger.Rewound, ledger.Targets)}
	if next.key == p.key {
		return nil
	}
	if w.Owned && head != "" {
		err = next.measure(ctx, w, runner, tips, ledger, heads)
	} else {
		err = next.measureFromFirst(ctx, w, runner, head)
	}
	if err == nil {
		*p = next
	}
	return err
}

func (p *Position) measure(ctx context.Context, w git.Worktree, runner gitcmd.Runner, tips Tips, l Ledger, heads []string) error {
	h, err := historyFrom(ctx, w, runner, tips, l)
	if err != nil {
		return err
	}
	defer h.Close()
	if h.DefaultTarget == "" {
		return p.measureFromFirst(ctx, w, runner, heads[0])
	}
	p.Work, err = h.Against(ctx, h.DefaultTarget, heads...)
	if err != nil {
		return err
	}
	p.Ahead = len(p.Work.Own)
	p.Behind, err = countBehind(ctx, runner, tips.followed, heads[0], p.Work.Landed.Without(l.Undone))
	return err
}

// measureFromFirst counts as work everything that has changed since the session's first commit. That is the rule for
// a session in the user's own folder, and the fallback when there is no HEAD or no target.
func (p *Position) measureFromFirst(ctx context.Context, w git.Worktree, runner gitcmd.Runner, head string) error {
	first, err := FirstCommit(ctx, w, runner)
	if err != nil {
		return err
	}
	start := first
	if first != w.BaseCommit {
		start = head
	}
	p.Work = Work{Start: start, Target: start}
	p.Ahead, err = gitcmd.CountCommits(ctx, runner, head, first)
	return err
}

// countBehind counts the commits of the base that head lacks, apart from those that the session itself landed.
func countBehind(ctx context.Context, runner gitcmd.Runner, base, head string, landed Marks) (int, error) {
	if base == "" || len(landed) == 0 {
		return gitcmd.CountCommits(ctx, runner, base, head)
	}
	behind, err := gitcmd.MissingFrom(ctx, runner, []string{base}, []string{head})
	if err != nil {
		return 0, err
	}
	for _, l := range landed {
		if !behind[l.Commit] {
			continue
		}
		own, err := gitcmd.MissingFrom(ctx, runner, []string{l.Commit}, []string{l.Onto})
		if err != nil {
			return 0, err
		}
		for commit := range own {
			delete(behind, commit)
		}
	}
	return len(behind), nil
}
