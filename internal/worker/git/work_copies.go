package git

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"
)

// copyFinder recognises inherited commits that have been copied into the session's history.
// After the base drops a commit, `git rebase` replays it along with the session's own.
type copyFinder struct {
	*history
	originals map[string][]logEntry // commits that were once on the base, by identity
	ownWork   map[string][]logEntry // the session's own changes, by identity; read on first use
}

func newCopyFinder(h *history, onceOnBase []logEntry, inHistory commitGraph) *copyFinder {
	f := &copyFinder{history: h, originals: map[string][]logEntry{}}
	for _, commit := range onceOnBase {
		if _, held := inHistory[commit.id]; !held && len(commit.parents) < 2 {
			f.originals[commit.identity()] = append(f.originals[commit.identity()], commit)
		}
	}
	return f
}

// find returns the inherited change that a commit carries, if there is one.
func (f *copyFinder) find(ctx context.Context, commit logEntry) (inherited comparison, isCopy bool, err error) {
	originals := slices.DeleteFunc(slices.Clone(f.originals[commit.identity()]), func(original logEntry) bool {
		return original.committed > commit.committed
	})
	if len(originals) == 0 || len(commit.parents) > 1 || f.made[commit.id] {
		return inherited, false, nil
	}
	if err := f.readOwnWork(ctx); err != nil {
		return inherited, false, err
	}
	own := f.ownWork[commit.identity()]
	if same, err := makesSameChange(ctx, f.git, commit, own); err != nil || same {
		return inherited, false, err
	}
	if same, err := makesSameChange(ctx, f.git, commit, originals); err != nil || same {
		return commit.change(), same, err
	}
	// An amend or a conflict has changed it, and what that added is the session's.
	return originals[len(originals)-1].change(), len(own) == 0, nil
}

func (f *copyFinder) readOwnWork(ctx context.Context) error {
	if f.ownWork != nil {
		return nil
	}
	var authored []string
	for id, isNew := range f.made {
		if isNew {
			authored = append(authored, id)
		}
	}
	commits, err := listCommits(ctx, f.git, authored, "--no-walk")
	if err != nil {
		return err
	}
	for _, mark := range f.marks {
		landed, err := listCommits(ctx, f.git, revisionRange([]string{mark.commit}, []string{mark.onto}))
		if err != nil {
			return err
		}
		commits = append(commits, landed...)
	}
	f.ownWork = map[string][]logEntry{}
	for _, commit := range commits {
		f.ownWork[commit.identity()] = append(f.ownWork[commit.identity()], commit)
	}
	return nil
}

func makesSameChange(ctx context.Context, git runner, commit logEntry, others []logEntry) (bool, error) {
	if len(others) == 0 {
		return false, nil
	}
	want, err := digestChange(ctx, git, commit.change())
	if err != nil {
		return false, err
	}
	for _, other := range others {
		if digest, err := digestChange(ctx, git, other.change()); err != nil || digest == want {
			return err == nil, err
		}
	}
	return false, nil
}

// digestChange identifies a change by its files and its added and removed lines. It stays
// the same when other changes move those lines. Unlike `git patch-id`, it counts white space.
func digestChange(ctx context.Context, git runner, c comparison) (_ string, err error) {
	if c.from == "" {
		if c.from, err = treeOf(ctx, git, ""); err != nil {
			return "", err
		}
	}
	digest := sha256.New()
	err = git.stream(ctx, func(out io.Reader) error { return copyWithoutPositions(digest, out) }, c.args("--patch", "--unified=0", "--full-index")...)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// copyWithoutPositions copies a patch without the lines that depend on the rest of each file.
func copyWithoutPositions(to io.Writer, patch io.Reader) error {
	in := bufio.NewReader(patch)
	var objects string
	for atLineStart := true; ; {
		piece, err := in.ReadSlice('\n')
		switch line := string(piece); {
		case !atLineStart:
			_, _ = to.Write(piece)
		case strings.HasPrefix(line, "index "):
			objects = line
		case strings.HasPrefix(line, "Binary files "):
			_, _ = io.WriteString(to, objects)
		case !strings.HasPrefix(line, "@@ ") && !strings.HasPrefix(line, "similarity index "):
			_, _ = to.Write(piece)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		atLineStart = err == nil
		if !atLineStart && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// branchChange is a change that was put on a branch, as the commit to.
type branchChange struct {
	comparison
	side string // for a merge, the commit that it merged
}

// isIn reports whether any of the tips has the change, as that commit or as a rewritten one.
func (c branchChange) isIn(ctx context.Context, trees *treeEditor, tips ...string) (bool, error) {
	if has, err := contains(ctx, trees.git, c.to, tips...); err != nil || has {
		return has, err
	}
	return c.isRewrittenIn(ctx, trees, tips...)
}

// isRewrittenIn looks for the commit as a rebase or an amend left it: by the same
// author at the same time, and with the change in its files.
func (c branchChange) isRewrittenIn(ctx context.Context, trees *treeEditor, tips ...string) (bool, error) {
	later, err := listCommits(ctx, trees.git, revisionRange(tips, []string{c.to}))
	if err != nil || len(later) == 0 {
		return false, err
	}
	originals, err := listCommits(ctx, trees.git, present([]string{c.to, c.side}), "--no-walk")
	if err != nil {
		return false, err
	}
	for _, commit := range later {
		at := slices.IndexFunc(originals, func(original logEntry) bool { return original.author == commit.author })
		if at < 0 {
			continue
		}
		has, conflicts, err := trees.has(ctx, commit.id, c.comparison)
		if err != nil {
			return false, err
		}
		// A conflict under the same subject is an amend that edited the change.
		if has || conflicts && commit.subject == originals[at].subject {
			return true, nil
		}
	}
	return false, nil
}
