package land

import (
	"context"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// historyWriter writes the commits that lead from the target to a proposal's merged tree.
type historyWriter struct {
	committer
	proposal *proposal
	taken    string // the commit of the session's files
	message  string
}

func (p *proposal) historyWriter(ctx context.Context, taken string) (w historyWriter, err error) {
	w = historyWriter{proposal: p, taken: taken}
	w.committer, err = newCommitter(ctx, p.landing)
	if err != nil {
		return w, err
	}
	w.message, err = p.message(ctx)
	return w, err
}

func (w historyWriter) mergeCommit(ctx context.Context) (string, error) {
	side, err := w.sideBranch(ctx)
	if err != nil {
		return "", err
	}
	return w.commit(ctx, w.proposal.merged, w.message, w.proposal.target.tip, side)
}

// sideBranch returns a commit whose history adds only the session's work to the target. Usually that is the commit
// which Take saved. If the history of that commit would bring in other commits or repeat what has landed, it returns a
// rebased copy.
func (w historyWriter) sideBranch(ctx context.Context) (string, error) {
	if w.proposal.work.HasPlainHistory() {
		return w.taken, nil
	}
	return w.rebase(ctx)
}

// sessionCommit is one of the session's commits.
type sessionCommit struct {
	id, message string
	parents     []string
	author      []string // as GIT_AUTHOR_ variables
}

// readSessionCommits reads the commits that the revisions select and that are in own, oldest first.
func readSessionCommits(ctx context.Context, runner gitcmd.Runner, own, revisions []string, options ...string) (commits []sessionCommit, err error) {
	if len(own) == 0 {
		return nil, nil
	}
	records, err := runner.WithStdin(revisions, "\n").Records(ctx, slices.Concat([]string{
		"log", "-z", "--topo-order", "--reverse", "--no-notes", "--no-mailmap", "--date=raw",
		"--format=%H %P%nGIT_AUTHOR_NAME=%an%nGIT_AUTHOR_EMAIL=%ae%nGIT_AUTHOR_DATE=@%ad%n%B",
	}, options, []string{"--stdin"})...)
	if err != nil {
		return nil, err
	}
	isOwn := strutil.Set(own)
	for _, record := range records {
		lines := strings.SplitN(record, "\n", 5)
		if ids := strings.Fields(lines[0]); isOwn[ids[0]] {
			commits = append(commits, sessionCommit{id: ids[0], parents: ids[1:], author: lines[1:4], message: lines[4]})
		}
	}
	return commits, nil
}

// rebase replays the commits that have not landed, and drops those that add nothing. The work as a whole merges
// cleanly, so if one commit conflicts, a later one such as a merge of the base has resolved that. Those commits are
// combined into one.
func (w historyWriter) rebase(ctx context.Context) (string, error) {
	p := w.proposal
	tip := p.target.tip
	commits, err := readSessionCommits(ctx, w.git, p.work.Own, gitcmd.RevisionRange([]string{w.taken}, []string{tip}), "--first-parent")
	if err != nil {
		return "", err
	}
	var pending []sessionCommit
	for _, commit := range commits {
		if len(pending) == 0 && slices.Equal(commit.parents, []string{tip}) {
			tip = commit.id
			continue
		}
		tree, conflicts, err := w.replay(ctx, commit, tip, len(pending) > 0)
		if err != nil {
			return "", err
		}
		pending = append(pending, commit)
		if conflicts != nil {
			continue
		}
		var messages []string
		for _, commit := range pending {
			messages = append(messages, commit.message)
		}
		tip, err = w.withAuthor(pending[0].author).commitIfChanged(ctx, tree, strings.Join(messages, "\n"), tip)
		if err != nil {
			return "", err
		}
		pending = nil
	}
	// Reverting landed work that was never committed leaves no commit to replay, so the remaining change is
	// committed here.
	return w.commitIfChanged(ctx, p.merged, w.message, tip)
}

// replay cherry-picks one commit onto tip, in memory. If that conflicts, it merges all the work up to that commit
// instead.
func (w historyWriter) replay(ctx context.Context, commit sessionCommit, tip string, afterConflict bool) (tree string, conflicts []string, err error) {
	if len(commit.parents) == 1 && !afterConflict {
		tree, conflicts, err = gitcmd.MergeFrom(ctx, w.git, commit.parents[0], tip, commit.id)
		if conflicts == nil {
			return tree, nil, err
		}
	}
	p := w.proposal
	soFar, err := p.AgainstWithMarks(ctx, p.work.Landed, p.target.tip, commit.id)
	if err != nil {
		return "", nil, err
	}
	return gitcmd.MergeFrom(ctx, w.git, soFar.Start, p.target.tip, commit.id)
}
