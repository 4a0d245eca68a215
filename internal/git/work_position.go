package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// position is where HEAD stands against the base. A watcher keeps it until a commit or a landing changes it.
type position struct {
	of            string // what it was worked out from
	work          work   // its start is empty if the session began before the first commit
	ahead, behind int
	listed        comparison // the diff that was last worked out from it
}

// isListed reports whether a listing is the diff of a tree at this position.
func (p *position) isListed(listed comparison, tree string) bool {
	return listed == p.listed && listed.to == tree && tree != ""
}

func (p *position) update(ctx context.Context, w Worktree, git runner, gitDir, head string) error {
	tips, err := w.baseTips(ctx, git)
	if err != nil {
		return err
	}
	ledger, err := w.readLedger()
	if err != nil {
		return err
	}
	// During a merge, the files have more of the base than HEAD does.
	heads := append([]string{head}, strings.Fields(readLine(filepath.Join(gitDir, "MERGE_HEAD")))...)
	next := position{of: fmt.Sprint(heads, tips, ledger.Undone, ledger.Targets)}
	if next.of == p.of {
		return nil
	}
	if w.Owned && head != "" {
		err = next.measure(ctx, w, git, tips, ledger, heads)
	} else {
		err = next.measureFromFirst(ctx, w, git, head)
	}
	if err == nil {
		*p = next
	}
	return err
}

func (p *position) measure(ctx context.Context, w Worktree, git runner, tips baseTips, l ledger, heads []string) error {
	h, err := w.historyFrom(ctx, git, tips, l)
	if err != nil {
		return err
	}
	defer h.Close()
	if h.target == "" {
		return p.measureFromFirst(ctx, w, git, heads[0])
	}
	p.work, err = h.workOn(ctx, h.target, heads...)
	if err != nil {
		return err
	}
	p.ahead = len(p.work.own)
	p.behind, err = countBehind(ctx, git, tips.followed, heads[0], p.work.landed.without(l.Undone))
	return err
}

// measureFromFirst is for a session in the user's own folder, whose work is all that changed since it began.
func (p *position) measureFromFirst(ctx context.Context, w Worktree, git runner, head string) error {
	first, err := w.firstCommit(ctx, git)
	if err != nil {
		return err
	}
	start := first
	if first != w.BaseCommit {
		start = head
	}
	p.work = work{start: start, target: start}
	p.ahead, err = countCommits(ctx, git, head, first)
	return err
}

// countBehind counts the commits of the base that head lacks, apart from those that the session itself landed.
func countBehind(ctx context.Context, git runner, base, head string, landed landings) (int, error) {
	if base == "" || len(landed) == 0 {
		return countCommits(ctx, git, base, head)
	}
	behind, err := missingFrom(ctx, git, []string{base}, []string{head})
	if err != nil {
		return 0, err
	}
	for _, l := range landed {
		if !behind[l.commit] {
			continue
		}
		own, err := missingFrom(ctx, git, []string{l.commit}, []string{l.onto})
		if err != nil {
			return 0, err
		}
		for commit := range own {
			delete(behind, commit)
		}
	}
	return len(behind), nil
}
