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

func (p *proposal) historyWriter(ctx context.Context, taken string) (m historyWriter, err error) {
	m = historyWriter{proposal: p, taken: taken}
	m.committer, err = newCommitter(ctx, p.landing)
	if err != nil {
		return m, err
	}
	m.message, err = p.message(ctx)
	return m, err
}

func (m historyWriter) mergeCommit(ctx context.Context) (string, error) {
	side, err := m.sideBranch(ctx)
	if err != nil {
		return "", err
	}
	return m.commit(ctx, m.proposal.merged, m.message, m.proposal.target.tip, side)
}

// sideBranch returns a commit whose history adds only the session's work to the target.
// That is the session's own, unless it would bring along other commits or repeat what has landed.
func (m historyWriter) sideBranch(ctx context.Context) (string, error) {
	if m.proposal.work.HasPlainHistory() {
		return m.taken, nil
	}
	return m.rebase(ctx)
}

// original is one of the session's commits.
type original struct {
	id, message string
	parents     []string
	author      []string // as variables
}

// readOriginals reads the commits among the revisions that are in own, oldest first.
func readOriginals(ctx context.Context, runner gitcmd.Runner, own, revisions []string, options ...string) (commits []original, err error) {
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
			commits = append(commits, original{id: ids[0], parents: ids[1:], author: lines[1:4], message: lines[4]})
		}
	}
	return commits, nil
}

// rebase replays the commits that have not landed, and drops those that add
// nothing. The work as a whole merges, so a commit that conflicts was put right
// by a later one, such as a merge of the base: the two become one.
func (m historyWriter) rebase(ctx context.Context) (string, error) {
	p := m.proposal
	tip := p.target.tip
	commits, err := readOriginals(ctx, m.git, p.work.Own, gitcmd.RevisionRange([]string{m.taken}, []string{tip}), "--first-parent")
	if err != nil {
		return "", err
	}
	var held []original
	for _, commit := range commits {
		if len(held) == 0 && slices.Equal(commit.parents, []string{tip}) {
			tip = commit.id
			continue
		}
		tree, conflicts, err := m.replay(ctx, commit, tip, len(held) > 0)
		if err != nil {
			return "", err
		}
		held = append(held, commit)
		if conflicts != nil {
			continue
		}
		var messages []string
		for _, commit := range held {
			messages = append(messages, commit.message)
		}
		tip, err = m.withAuthor(held[0].author).commitIfChanged(ctx, tree, strings.Join(messages, "\n"), tip)
		if err != nil {
			return "", err
		}
		held = nil
	}
	// Taking back landed work that was never committed leaves no commit to replay.
	return m.commitIfChanged(ctx, p.merged, m.message, tip)
}

// replay picks one commit onto tip or, failing that, merges all the work up to it.
func (m historyWriter) replay(ctx context.Context, commit original, tip string, afterConflict bool) (tree string, conflicts []string, err error) {
	if len(commit.parents) == 1 && !afterConflict {
		tree, conflicts, err = gitcmd.MergeFrom(ctx, m.git, commit.parents[0], tip, commit.id)
		if conflicts == nil {
			return tree, nil, err
		}
	}
	p := m.proposal
	soFar, err := p.AgainstWithMarks(ctx, p.work.Landed, p.target.tip, commit.id)
	if err != nil {
		return "", nil, err
	}
	return gitcmd.MergeFrom(ctx, m.git, soFar.Start, p.target.tip, commit.id)
}
