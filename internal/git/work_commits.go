package git

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/lib/lazyregexp"
)

// logEntry is a commit, with what a rebase keeps of it.
type logEntry struct {
	id        string
	parents   []string
	committed int64
	author    string // the address and the time
	subject   string
}

// identity is the same for a commit and its copies.
func (c logEntry) identity() string { return c.author + " " + c.subject }

// change has an empty from for a commit with no parent.
func (c logEntry) change() comparison {
	if len(c.parents) == 0 {
		return comparison{to: c.id}
	}
	return comparison{c.parents[0], c.id}
}

// listCommits lists commits before their parents. It passes over the names of objects that git has dropped.
func listCommits(ctx context.Context, git runner, revisions []string, options ...string) ([]logEntry, error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	lines, err := git.withStdin(revisions, "\n").lines(ctx, slices.Concat(
		[]string{"rev-list", "--topo-order", "--no-commit-header", "--format=%H %ct %P%x00%ae %at%x00%s", "--ignore-missing"}, options, []string{"--stdin"})...)
	var commits []logEntry
	for _, line := range lines {
		parts := strings.SplitN(line, "\x00", 3)
		ids := strings.Fields(parts[0])
		if len(parts) < 3 || len(ids) < 2 {
			continue
		}
		committed, _ := strconv.ParseInt(ids[1], 10, 64)
		commits = append(commits, logEntry{id: ids[0], parents: ids[2:], committed: committed, author: parts[1], subject: parts[2]})
	}
	return commits, err
}

// commitGraph is a part of a history, by commit.
type commitGraph map[string]logEntry

func graphOf(commits []logEntry) commitGraph {
	graph := make(commitGraph, len(commits))
	for _, commit := range commits {
		graph[commit.id] = commit
	}
	return graph
}

// walk goes down from the tips, through the commits that pass. It returns those, and the commits where it stopped.
func (g commitGraph) walk(tips []string, passes func(id string) bool) (passed map[string]bool, stops []string) {
	passed = map[string]bool{}
	for queue := slices.Clone(tips); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		commit, inGraph := g[id]
		switch {
		case passed[id]:
		case inGraph && passes(id):
			passed[id] = true
			queue = append(queue, commit.parents...)
		case !slices.Contains(stops, id):
			stops = append(stops, id)
		}
	}
	return passed, stops
}

// sortedCommits is the part of a session's history that a target lacks, sorted by where it came from.
type sortedCommits struct {
	frontier []string     // the newest commits that are inherited or on the target; the latter come last
	own      []string     // newest first
	above    []logEntry   // the own commits above the frontier, newest first
	buried   []logEntry   // the own commits below the frontier, newest first
	copies   []comparison // the inherited changes in commits that look like the session's, oldest first
	foreign  bool         // some are inherited, or copies
}

func (h *history) classify(ctx context.Context, target string, heads []string) (sorted sortedCommits, err error) {
	lacking, err := listCommits(ctx, h.git, revisionRange(heads, []string{target}))
	if err != nil {
		return sorted, err
	}
	var onceOnBase []logEntry
	if len(lacking) > 0 {
		onceOnBase, err = listCommits(ctx, h.git, revisionRange(slices.Concat(h.baseTips, h.mergedTips(lacking)), []string{target}))
		if err != nil {
			return sorted, err
		}
	}
	graph := graphOf(lacking)
	inherited, err := h.inheritedAmong(ctx, graph, onceOnBase)
	if err != nil {
		return sorted, err
	}

	above, frontier := graph.walk(present(heads), func(id string) bool { return !inherited[id] })
	sorted.frontier, err = h.orderFrontier(ctx, frontier, lacking)
	if err != nil {
		return sorted, err
	}
	below, _ := graph.walk(frontier, func(string) bool { return true })
	copies := newCopyFinder(h, onceOnBase, graph)
	for _, commit := range lacking {
		if inherited[commit.id] {
			continue
		}
		if above[commit.id] && !below[commit.id] {
			copied, isCopy, err := copies.find(ctx, commit)
			if err != nil {
				return sorted, err
			}
			if isCopy {
				sorted.copies = append(sorted.copies, copied)
				continue
			}
			sorted.above = append(sorted.above, commit)
		} else {
			sorted.buried = append(sorted.buried, commit)
		}
		sorted.own = append(sorted.own, commit.id)
	}
	slices.Reverse(sorted.copies)
	sorted.foreign = len(sorted.own) < len(lacking)
	h.remember(sorted.frontier)
	return sorted, nil
}

var mergeSubject = lazyregexp.New(`^Merge (?:branch '|remote-tracking branch '[^/']+/)([^']+)'`)

// mergedTips returns the commits that merges took from the base, going by git's own subject for them.
// That is still known when the reflogs have expired.
func (h *history) mergedTips(commits []logEntry) (tips []string) {
	for _, commit := range commits {
		if len(commit.parents) != 2 {
			continue
		}
		if match := mergeSubject().FindStringSubmatch(commit.subject); match != nil && match[1] == h.worktree.Base {
			tips = append(tips, commit.parents[1])
		}
	}
	return tips
}

// inheritedAmong picks the commits that were once on the base, and that did not get there from this session.
func (h *history) inheritedAmong(ctx context.Context, graph commitGraph, onceOnBase []logEntry) (map[string]bool, error) {
	inherited := map[string]bool{}
	for _, commit := range onceOnBase {
		_, inHistory := graph[commit.id]
		_, madeHere := h.made[commit.id]
		if inHistory && !madeHere {
			inherited[commit.id] = true
		}
	}
	if len(inherited) == 0 {
		return inherited, nil
	}
	for _, mark := range h.marks {
		taken, err := missingFrom(ctx, h.git, []string{mark.work}, []string{mark.from})
		if err != nil {
			return nil, err
		}
		maps.DeleteFunc(inherited, func(id string, _ bool) bool { return taken[id] })
	}
	// A sandbox's own reflog is not ours to trust. What it sent before the base had it is its own.
	for _, entry := range h.imported {
		earlier := setOf([]string{h.first}, h.ledger.BaseTips)
		for _, base := range h.baseLog {
			earlier[base.commit] = earlier[base.commit] || base.time <= entry.time
		}
		if len(h.baseLog) > 0 {
			sent, _ := graph.walk([]string{entry.commit}, func(id string) bool { return !earlier[id] })
			maps.DeleteFunc(inherited, func(id string, _ bool) bool { return sent[id] })
		}
	}
	return inherited, nil
}

// orderFrontier drops the commits that others contain, and puts the rest in the order in which they were the base.
func (h *history) orderFrontier(ctx context.Context, frontier []string, lacking []logEntry) ([]string, error) {
	if len(frontier) < 2 {
		return frontier, nil
	}
	frontier, err := h.git.lines(ctx, append([]string{"merge-base", "--independent"}, frontier...)...)
	age := func(id string) int { // The list has the newest first, and lacks those of the target.
		return slices.IndexFunc(lacking, func(commit logEntry) bool { return commit.id == id })
	}
	slices.SortStableFunc(frontier, func(a, b string) int { return age(b) - age(a) })
	return frontier, err
}
