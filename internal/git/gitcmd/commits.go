package gitcmd

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git/internal/strutil"
)

// Commit describes a commit. A rebase keeps its Author and Subject.
type Commit struct {
	ID        string
	Parents   []string
	Committed int64  // the committer date, in Unix seconds
	Author    string // the author's email address and the author date
	Subject   string
}

// Identity returns a key that is the same for a commit and for its rebased or amended copies.
func (c Commit) Identity() string { return c.Author + " " + c.Subject }

// Change returns the range from the first parent to the commit. From is empty for a root commit.
func (c Commit) Change() Range {
	if len(c.Parents) == 0 {
		return Range{To: c.ID}
	}
	return Range{From: c.Parents[0], To: c.ID}
}

// ListCommits returns the commits that the revisions select, children before parents. It ignores revisions that git
// has garbage-collected.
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

// RevisionRange returns the rev-list arguments that select the history of the commits, minus the history of the
// tips.
func RevisionRange(commits, tips []string) []string {
	revisions := strutil.NonEmpty(commits)
	for _, tip := range strutil.NonEmpty(tips) {
		revisions = append(revisions, "^"+tip)
	}
	return revisions
}

// MissingFrom returns the commits that are in the history of the given commits, but are not reachable from any of the
// tips.
func MissingFrom(ctx context.Context, runner Runner, commits, tips []string) (map[string]bool, error) {
	missing, err := runner.WithStdin(RevisionRange(commits, tips), "\n").Lines(ctx, "rev-list", "--stdin")
	return strutil.Set(missing), err
}

// CountCommits counts the commits that are in the history of tip, but are not reachable from any of the others. Empty
// names are ignored.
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

// Contains reports whether commit is in the history of any of the tips.
func Contains(ctx context.Context, runner Runner, commit string, tips ...string) (bool, error) {
	lacking, err := CountCommits(ctx, runner, commit, tips...)
	return err == nil && lacking == 0, err
}

// CommitTree makes an unsigned commit of a tree, or of another commit's tree. No ref is changed.
func CommitTree(ctx context.Context, runner Runner, tree, message string, parents ...string) (string, error) {
	return WriteCommit(ctx, runner, "--no-gpg-sign", tree, message, parents)
}

// WriteCommit is like CommitTree, but takes the signing option of `git commit-tree`. It ignores empty and repeated
// parents.
func WriteCommit(ctx context.Context, runner Runner, signing, tree, message string, parents []string) (string, error) {
	args := []string{"commit-tree", signing}
	for i, parent := range parents {
		if parent != "" && slices.Index(parents, parent) == i {
			args = append(args, "-p", parent)
		}
	}
	return runner.WithStdin([]string{strings.TrimSpace(message)}, "\n").Text(ctx, append(args, tree+"^{tree}")...)
}
