package snapshot

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/internal/strutil"
)

// A merge or a rebase changes the commit that a submodule is pinned to, but git leaves the submodule's checkout
// where it was. Until `git submodule update`, that looks like a change back to the old commit. It is not work.

// movedSubmodule is a submodule with no edits whose checkout is not at the commit that the index pins.
type movedSubmodule struct {
	path            string
	inHead, inIndex string
}

// pin is the commit of a submodule, together with the worktree's HEAD at the time.
type pin struct{ head, path, commit string }

// pinCache remembers the answers of wasPinned.
type pinCache map[pin]bool

// staleSubmodules returns the paths of the submodules that were never updated to their new pins.
func (v *View) staleSubmodules(ctx context.Context, st Status) (stale []string, _ error) {
	for _, submodule := range st.movedSubmodules {
		commit := CommitIfNeverAt(ctx, filepath.Join(v.Top, submodule.path), submodule.inIndex)
		if commit == "" {
			continue
		}
		wasPinned, err := v.wasPinned(ctx, st, submodule, commit)
		if err != nil {
			return nil, err
		}
		if wasPinned {
			stale = append(stale, submodule.path)
		}
	}
	return stale, nil
}

// CommitIfNeverAt returns the commit that is checked out in dir, provided that the commit named other was never
// checked out there. Otherwise it returns "", as it also does if git can't read the repository.
func CommitIfNeverAt(ctx context.Context, dir, other string) string {
	runner := gitcmd.InCheckout(dir, filepath.Join(dir, ".git"))
	entries, err := runner.Lines(ctx, "log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--")
	if err != nil {
		return ""
	}
	for _, entry := range entries {
		// A clone logs the remote's newest commit, although git does not check that commit out in a submodule.
		if commit, reason, _ := strings.Cut(entry, " "); commit == other && !strings.HasPrefix(reason, "clone:") {
			return ""
		}
	}
	commit, _ := runner.Resolve(ctx, "HEAD")
	return commit
}

// wasPinned reports whether the worktree's HEAD, now or earlier, pinned a submodule to a commit.
func (v *View) wasPinned(ctx context.Context, st Status, submodule movedSubmodule, commit string) (bool, error) {
	if commit == submodule.inHead || st.Head == "" {
		return commit == submodule.inHead, nil
	}
	key := pin{st.Head, submodule.path, commit}
	if answer, known := v.pins[key]; known {
		return answer, nil
	}
	logs := []string{"HEAD"}
	if st.Branch != "" {
		logs = append(logs, "refs/heads/"+st.Branch) // HEAD's own reflog may lack the commit that the worktree began with.
	}
	heads, err := v.Git.Lines(ctx, slices.Concat([]string{"rev-list", "--walk-reflogs", "--ignore-missing"}, logs, []string{"--"})...)
	if err != nil || len(heads) == 0 {
		return false, err
	}
	var pairs []string
	for _, earlier := range strutil.SortedUnique(heads) {
		pairs = append(pairs, st.Head+" "+earlier)
	}
	changes, err := v.WithoutIndex().WithStdin(pairs, "\n").Lines(ctx,
		"diff-tree", "--stdin", "--no-commit-id", "-r", "--raw", "--no-renames", "--ignore-submodules=none", "--", ":(literal)"+submodule.path)
	if err != nil {
		return false, err
	}
	v.pins[key] = slices.ContainsFunc(changes, func(change string) bool { // :MODE MODE OBJECT OBJECT LETTER \t PATH
		fields := strings.Fields(change)
		return len(fields) > 2 && fields[2] == commit
	})
	return v.pins[key], nil
}
