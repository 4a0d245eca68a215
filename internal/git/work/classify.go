package work

import (
	"context"
	"maps"
	"slices"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

// commitGraph is a part of a history, by commit id.
type commitGraph map[string]gitcmd.Commit

func graphOf(commits []gitcmd.Commit) commitGraph {
	graph := make(commitGraph, len(commits))
	for _, commit := range commits {
		graph[commit.ID] = commit
	}
	return graph
}

// walk follows the parents from the tips, through the commits that pass. It returns those commits, and the ones at
// which it stopped.
func (g commitGraph) walk(tips []string, passes func(id string) bool) (passed map[string]bool, stops []string) {
	passed = map[string]bool{}
	for queue := slices.Clone(tips); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		commit, inGraph := g[id]
		switch {
		case passed[id]:
		case inGraph && passes(id):
			passed[id] = true
			queue = append(queue, commit.Parents...)
		case !slices.Contains(stops, id):
			stops = append(stops, id)
		}
	}
	return passed, stops
}

// classifiedCommits is the part of a session's history that a target lacks, grouped by where each commit came from.
type classifiedCommits struct {
	frontier []string        // the newest commits that are inherited or on the target; those on the target come last
	own      []string        // newest first
	above    []gitcmd.Commit // the own commits above the frontier, newest first
	buried   []gitcmd.Commit // the own commits below the frontier, newest first
	copies   []gitcmd.Range  // the inherited changes in commits that look like the session's, oldest first
	foreign  bool            // some of the commits are inherited, or are copies
}

// classify groups the commits that the heads have and the target lacks.
func (h *History) classify(ctx context.Context, target string, heads []string) (result classifiedCommits, err error) {
	lacking, err := gitcmd.ListCommits(ctx, h.Git, gitcmd.RevisionRange(heads, []string{target}))
	if err != nil {
		return result, err
	}
	var onceOnBase []gitcmd.Commit
	if len(lacking) > 0 {
		onceOnBase, err = gitcmd.ListCommits(ctx, h.Git, gitcmd.RevisionRange(slices.Concat(h.pastTips, h.mergedTips(lacking)), []string{target}))
		if err != nil {
			return result, err
		}
	}
	graph := graphOf(lacking)
	inherited, err := h.inheritedAmong(ctx, graph, onceOnBase)
	if err != nil {
		return result, err
	}

	above, frontier := graph.walk(strutil.NonEmpty(heads), func(id string) bool { return !inherited[id] })
	result.frontier, err = h.orderFrontier(ctx, frontier, lacking)
	if err != nil {
		return result, err
	}
	below, _ := graph.walk(frontier, func(string) bool { return true })
	copies := newCopyFinder(h, onceOnBase, graph)
	for _, commit := range lacking {
		if inherited[commit.ID] {
			continue
		}
		if above[commit.ID] && !below[commit.ID] {
			copied, isCopy, err := copies.find(ctx, commit)
			if err != nil {
				return result, err
			}
			if isCopy {
				result.copies = append(result.copies, copied)
				continue
			}
			result.above = append(result.above, commit)
		} else {
			result.buried = append(result.buried, commit)
		}
		result.own = append(result.own, commit.ID)
	}
	slices.Reverse(result.copies)
	result.foreign = len(result.own) < len(lacking)
	h.remember(result.frontier)
	return result, nil
}

var mergeSubject = lazyregexp.New(`^Merge (?:branch '|remote-tracking branch '[^/']+/)([^']+)'`)

// mergedTips returns the commits that merges took from the base, judging by the subject that git writes for a merge.
// That works even after the reflogs have expired.
func (h *History) mergedTips(commits []gitcmd.Commit) (tips []string) {
	for _, commit := range commits {
		if len(commit.Parents) != 2 {
			continue
		}
		if match := mergeSubject().FindStringSubmatch(commit.Subject); match != nil && match[1] == h.worktree.Base {
			tips = append(tips, commit.Parents[1])
		}
	}
	return tips
}

// inheritedAmong returns the commits of the graph that were once on the base, and that did not get there from this
// session.
func (h *History) inheritedAmong(ctx context.Context, graph commitGraph, onceOnBase []gitcmd.Commit) (map[string]bool, error) {
	inherited := map[string]bool{}
	for _, commit := range onceOnBase {
		_, inHistory := graph[commit.ID]
		madeHere := h.local.has(commit.ID)
		if inHistory && !madeHere {
			inherited[commit.ID] = true
		}
	}
	if len(inherited) == 0 {
		return inherited, nil
	}
	for _, mark := range h.Marks {
		taken, err := h.takenBy(ctx, mark)
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(inherited, func(id string, _ bool) bool { return taken[id] })
	}
	// A sandbox's own reflog can't be trusted. A commit that the sandbox sent before the base had it counts as the
	// session's own.
	for _, entry := range h.imported {
		earlier := strutil.Set([]string{h.first}, h.Ledger.BaseTips)
		for _, base := range h.baseLog {
			earlier[base.Commit] = earlier[base.Commit] || base.Time <= entry.Time
		}
		if len(h.baseLog) > 0 {
			sent, _ := graph.walk([]string{entry.Commit}, func(id string) bool { return !earlier[id] })
			maps.DeleteFunc(inherited, func(id string, _ bool) bool { return sent[id] })
		}
	}
	return inherited, nil
}

// takenBy returns the session's commits that a landing took.
func (h *History) takenBy(ctx context.Context, mark Mark) (map[string]bool, error) {
	taken, err := gitcmd.MissingFrom(ctx, h.Git, []string{mark.Work}, []string{mark.From})
	point, found := h.forkPointBefore(mark)
	if err != nil || !found {
		return taken, err
	}
	atFork, err := gitcmd.ListCommits(ctx, h.Git, gitcmd.RevisionRange([]string{point.Head}, []string{mark.From}))
	inFork := map[string]bool{}
	for _, commit := range atFork {
		inFork[commit.ID] = taken[commit.ID]
	}
	return inFork, err
}

// orderFrontier drops the commits that others contain, and sorts the rest in the order in which the base pointed to
// them.
func (h *History) orderFrontier(ctx context.Context, frontier []string, lacking []gitcmd.Commit) ([]string, error) {
	if len(frontier) < 2 {
		return frontier, nil
	}
	frontier, err := h.Git.Lines(ctx, append([]string{"merge-base", "--independent"}, frontier...)...)
	// lacking has the newest commit first. A commit of the target is not in it, and so sorts last.
	age := func(id string) int {
		return slices.IndexFunc(lacking, func(commit gitcmd.Commit) bool { return commit.ID == id })
	}
	slices.SortStableFunc(frontier, func(a, b string) int { return age(b) - age(a) })
	return frontier, err
}
