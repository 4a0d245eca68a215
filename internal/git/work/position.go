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

// Position is where HEAD stands against the base. A watcher keeps it until a commit or a landing changes it.
type Position struct {
	key           string // what it was worked out from
	Work          Work   // its start is empty if the session began before the first commit
	Ahead, Behind int
	Listed        gitcmd.Range // the diff that was last worked out from it
}

// IsListed reports whether a listing is the diff of a tree at this position.
func (p *Position) IsListed(listed gitcmd.Range, tree string) bool {
	return listed == p.Listed && listed.To == tree && tree != ""
}

func (p *Position) Update(ctx context.Context, w git.Worktree, runner gitcmd.Runner, gitDir, head string) error {
	tips, err := readBaseTips(ctx, w, runner)
	if err != nil {
		return err
	}
	ledger, err := ReadLedger(w)
	if err != nil {
		return err
	}
	// During a merge, the files have more of the base than HEAD does.
	heads := append([]string{head}, strings.Fields(fsutil.ReadLine(filepath.Join(gitDir, "MERGE_HEAD")))...)
	next := Position{key: fmt.Sprint(heads, tips, ledger.Undone, ledger.Targets)}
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

func (p *Position) measure(ctx context.Context, w git.Worktree, runner gitcmd.Runner, tips Tips, l ledger, heads []string) error {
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

// measureFromFirst is for a session in the user's own folder, whose work is all that changed since it began.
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
