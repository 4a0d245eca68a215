package git

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// Candidate is the commit that the base will move to, if it passes the check.
type Candidate struct {
	Work   string `json:"work"` // as it was taken
	Fork   string `json:"fork"` // the newest commit of the base that the work has
	Old    string `json:"old"`  // the base that it was made on; empty if the local branch is yet to be made
	Commit string `json:"commit"`
}

// Merge makes the candidate on the newest base, in memory. Its files are the
// same by every strategy: only the history differs.
func (l Landing) Merge(ctx context.Context, work string) (Candidate, error) {
	candidate, err := l.merge(ctx, work)
	return candidate, explain(err, "merge onto "+l.Request.Into)
}

func (l Landing) merge(ctx context.Context, work string) (c Candidate, err error) {
	m := merging{work: work, message: l.Request.Message}
	if m.user, err = l.user(ctx); err != nil {
		return c, err
	}
	if c.Old, m.onto, err = l.target(ctx); err != nil {
		return c, err
	}
	if m.past, err = l.marks(ctx, m.git); err != nil {
		return c, err
	}
	if m.past, err = m.past.within(ctx, m.git, m.onto); err != nil {
		return c, err
	}
	tree, conflicts, err := m.past.merge(ctx, m.git, m.onto, work)
	if err != nil {
		return c, err
	}
	if conflicts != nil {
		return c, refuse(api.LandConflict, conflicts, "Merge %s in the worktree, and resolve the conflicts.", l.Request.Into)
	}
	if empty, err := sameFiles(ctx, m.git, m.onto, tree); err != nil || empty {
		return c, cmp.Or(err, l.empty())
	}
	if c.Fork, err = mergeBase(ctx, m.git, work, m.onto); err != nil {
		return c, err
	}
	c.Work, m.tree = work, tree
	switch l.Request.Strategy {
	case api.Merge:
		c.Commit, err = m.mergeCommit(ctx, c.Fork)
	case api.Rebase:
		c.Commit, err = m.rebase(ctx)
	case api.Squash:
		c.Commit, err = m.commit(ctx, tree, m.message, m.onto)
	default:
		err = api.Unsupported("this worker knows no strategy %q", l.Request.Strategy)
	}
	return c, err
}

func (l Landing) empty() error {
	return refuse(api.LandEmpty, nil, "%s already has all of the session's work.", l.Request.Into)
}

// target gives the local branch's tip, and the commit to merge onto. They differ
// for a session that started from a remote's branch with no local namesake.
func (l Landing) target(ctx context.Context) (local, onto string, err error) {
	local, err = l.repo().resolve(ctx, l.intoRef())
	if onto = local; err == nil && onto == "" && l.Request.Into == l.Base && l.BaseRef != "" {
		onto, err = l.repo().resolve(ctx, l.BaseRef)
	}
	if err == nil && onto == "" {
		err = api.Invalid(codeBadBase, "there is no branch %s in %s", l.Request.Into, l.Repo).WithHint("make it, or land into another")
	}
	return local, onto, err
}

// merging writes the history that leads from onto to tree.
type merging struct {
	user
	past             landings
	onto, work, tree string
	message          string
}

// mergeCommit joins the session's own commits, unless they would repeat work
// that has landed as other commits. Then it joins a rebased copy of the rest.
func (m merging) mergeCommit(ctx context.Context, fork string) (string, error) {
	side := m.work
	if len(m.past) > 0 {
		last := m.past[len(m.past)-1]
		shared, err := contains(ctx, m.git, last.work, fork)
		if err == nil && !shared {
			side, err = m.rebase(ctx)
		}
		if err != nil {
			return "", err
		}
	}
	return m.commit(ctx, m.tree, m.message, m.onto, side)
}

// original is one of the session's commits.
type original struct {
	id, message string
	parents     []string
	author      []string // as variables
}

func (m merging) originals(ctx context.Context) (commits []original, err error) {
	records, err := m.git.records(ctx, slices.Concat([]string{
		"log", "-z", "--first-parent", "--reverse", "--no-notes", "--date=raw",
		"--format=%H %P%nGIT_AUTHOR_NAME=%an%nGIT_AUTHOR_EMAIL=%ae%nGIT_AUTHOR_DATE=@%ad%n%B", m.work, "--not", m.onto,
	}, m.past.works(), []string{"--"})...)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		lines := strings.SplitN(record, "\n", 5)
		ids := strings.Fields(lines[0])
		commits = append(commits, original{id: ids[0], parents: ids[1:], author: lines[1:4], message: lines[4]})
	}
	return commits, nil
}

// rebase replays the commits that have not landed, and drops those that add
// nothing. The work as a whole merges, so a commit that conflicts was put right
// by a later one, such as a merge of the base: the two become one.
func (m merging) rebase(ctx context.Context) (string, error) {
	commits, err := m.originals(ctx)
	if err != nil {
		return "", err
	}
	tip := m.onto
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
		if held = append(held, commit); conflicts != nil {
			continue
		}
		var messages []string
		for _, commit := range held {
			messages = append(messages, commit.message)
		}
		if tip, err = m.replaying(held[0].author).commitIfChanged(ctx, tree, strings.Join(messages, "\n"), tip); err != nil {
			return "", err
		}
		held = nil
	}
	// Taking back landed work that was never committed leaves no commit to replay.
	return m.commitIfChanged(ctx, m.tree, m.message, tip)
}

// replay picks one commit onto tip or, failing that, merges all the work up to it.
func (m merging) replay(ctx context.Context, commit original, tip string, afterConflict bool) (tree string, conflicts []string, err error) {
	if len(commit.parents) == 1 && !afterConflict {
		if tree, conflicts, err = mergeFrom(ctx, m.git, commit.parents[0], tip, commit.id); conflicts == nil {
			return tree, nil, err
		}
	}
	return m.past.merge(ctx, m.git, m.onto, commit.id)
}
