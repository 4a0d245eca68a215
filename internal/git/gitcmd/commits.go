package gitcmd

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git/internal/strutil"
)

// CountCommits counts what tip has that none of the others do.
func CountCommits(ctx context.Context, runner Runner, tip string, others ...string) (int, error) {
	if tip == "" {
		return 0, nil
	}
	count, err := runner.Text(ctx, slices.Concat([]string{"rev-list", "--count", tip, "--not"}, strutil.NonEmpty(others), []string{"--"})...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// CommitTree commits a tree, or a commit's, for our own use.
func CommitTree(ctx context.Context, runner Runner, tree, message string, parents ...string) (string, error) {
	return WriteCommit(ctx, runner, "--no-gpg-sign", tree, message, parents)
}

func WriteCommit(ctx context.Context, runner Runner, signing, tree, message string, parents []string) (string, error) {
	args := []string{"commit-tree", signing}
	for i, parent := range parents {
		if parent != "" && slices.Index(parents, parent) == i {
			args = append(args, "-p", parent)
		}
	}
	return runner.WithStdin([]string{strings.TrimSpace(message)}, "\n").Text(ctx, append(args, tree+"^{tree}")...)
}

// Contains reports whether commit is in the history of any of the tips.
func Contains(ctx context.Context, runner Runner, commit string, tips ...string) (bool, error) {
	lacking, err := CountCommits(ctx, runner, commit, tips...)
	return err == nil && lacking == 0, err
}

// MissingFrom returns the set of commits in the history of these that none of the tips has.
func MissingFrom(ctx context.Context, runner Runner, commits, tips []string) (map[string]bool, error) {
	missing, err := runner.WithStdin(RevisionRange(commits, tips), "\n").Lines(ctx, "rev-list", "--stdin")
	return strutil.Set(missing), err
}

// RevisionRange is the input for rev-list that selects what the commits have and the tips lack.
func RevisionRange(commits, tips []string) []string {
	revisions := strutil.NonEmpty(commits)
	for _, tip := range strutil.NonEmpty(tips) {
		revisions = append(revisions, "^"+tip)
	}
	return revisions
}

// Commit is a commit, with what a rebase keeps of it.
type Commit struct {
	ID        string
	Parents   []string
	Committed int64
	Author    string // the address and the time
	Subject   string
}

// Identity is the same for a commit and its copies.
func (c Commit) Identity() string { return c.Author + " " + c.Subject }

// Change has an empty from for a commit with no parent.
func (c Commit) Change() Range {
	if len(c.Parents) == 0 {
		return Range{To: c.ID}
	}
	return Range{c.Parents[0], c.ID}
}

// ListCommits lists commits before their parents. It passes over the names of objects that git has dropped.
func ListCommits(ctx context.Context, runner Runner, revisions []string, options ...string) ([]Commit, error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	lines, err := runner.WithStdin(revisions, "\n").Lines(ctx, slices.Concat(
		[]string{"rev-list", "--topo-order", "--no-commit-header", "--format=%H %ct %P%x00%ae %at%x00%s", "--ignore-missing"}, options, []string{"--stdin"})...)
	var commits []Commit
	for _, line := range lines {
		parts := strings.SplitN(line, "\x00", 3)
		ids := strings.Fields(parts[0])
		if len(parts) < 3 || len(ids) < 2 {
			continue
		}
		committed, _ := strconv.ParseInt(ids[1], 10, 64)
		commits = append(commits, Commit{ID: ids[0], Parents: ids[2:], Committed: committed, Author: parts[1], Subject: parts[2]})
	}
	return commits, err
}
